package heartbeat

import (
	"math"
	"reflect"
	"regexp"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// near is how far from the world's clock a number may be and still be read as a Unix time.
const near = 30 * 24 * time.Hour

var (
	// written matches the date and time of RFC 3339, time.Time.String and RFC 1123, or a time of day alone.
	written = regexp.MustCompile(`(\d{4}-\d\d-\d\d[T ]|\w{3}, \d\d \w{3} \d{4} |\b)\d\d:\d\d:\d\d(\.\d+)?`)
	number  = regexp.MustCompile(`\d{9,}(\.\d+)?`)
)

// onlyTimesDiffer reports whether two values of a field are alike but for the times in them.
// A time that is set for the first time, or cleared, is news.
func onlyTimesDiffer(before, after any) bool {
	a, ok := withoutTimes(before)
	b, alsoOK := withoutTimes(after)
	return ok && alsoOK && a == b
}

func withoutTimes(value any) (rest string, ok bool) {
	switch t := value.(type) {
	case metav1.Time:
		return "", !t.IsZero()
	case metav1.MicroTime:
		return "", !t.IsZero()
	}
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.String:
		return maskTimes(v.String()), true
	case v.CanInt():
		return "", isUnix(float64(v.Int()))
	case v.CanUint():
		return "", isUnix(float64(v.Uint()))
	case v.CanFloat():
		return "", isUnix(v.Float())
	}
	return "", false
}

func maskTimes(text string) string {
	const mask = "\x00"
	return number.ReplaceAllStringFunc(written.ReplaceAllLiteralString(text, mask), func(digits string) string {
		n, err := strconv.ParseFloat(digits, 64)
		if err == nil && isUnix(n) {
			return mask
		}
		return digits
	})
}

func isUnix(n float64) bool {
	now := float64(time.Now().Unix())
	for _, perSecond := range [...]float64{1, 1e3, 1e6, 1e9} {
		if math.Abs(n/perSecond-now) < near.Seconds() {
			return true
		}
	}
	return false
}
