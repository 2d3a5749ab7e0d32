package document

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"k8s.io/apimachinery/pkg/api/resource"
	strictjson "sigs.k8s.io/json"
)

// Decode fills a struct from a document, by its json tags. A field that is
// unknown, or has a value of the wrong kind, is refused by its path.
func Decode[T any](document map[string]any, into *T) error {
	if err := check(document, reflect.TypeFor[T](), ""); err != nil {
		return err
	}
	data, err := json.Marshal(document)
	if err != nil {
		return err
	}
	unknown, err := strictjson.UnmarshalStrict(data, into)
	return errors.Join(append(unknown, err)...)
}

var quantityType, unmarshalerType = reflect.TypeFor[resource.Quantity](), reflect.TypeFor[json.Unmarshaler]()

// check finds the value that does not suit its type. The library would not say
// in which item of a list it is, nor anything of where a bad quantity is.
func check(value any, t reflect.Type, path string) error {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch value := value.(type) {
	case nil:
		return nil
	case []any:
		if t.Kind() == reflect.Slice {
			for i, item := range value {
				if err := check(item, t.Elem(), fmt.Sprintf("%s[%d]", path, i)); err != nil {
					return err
				}
			}
			return nil
		}
	case map[string]any:
		if t.Kind() == reflect.Map || t.Kind() == reflect.Struct && !reflect.PointerTo(t).Implements(unmarshalerType) {
			return checkFields(value, t, path)
		}
	}
	if err := checkValue(value, t); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func checkFields(object map[string]any, t reflect.Type, path string) error {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		switch field := fieldType(t, key); {
		case field == nil:
			return fmt.Errorf("unknown field %q; the nearest is %q", strings.TrimPrefix(path+"."+key, "."), Nearest(key, fieldNames(t)))
		case field == quantityType && object[key] == nil:
			delete(object, key) // or it would be a request for zero
		default:
			if err := check(object[key], field, strings.TrimPrefix(path+"."+key, ".")); err != nil {
				return err
			}
		}
	}
	return nil
}

func fieldType(t reflect.Type, key string) reflect.Type {
	if t.Kind() == reflect.Map {
		return t.Elem()
	}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			if inner := fieldType(field.Type, key); inner != nil {
				return inner
			}
		case name != "" && name == key:
			return field.Type
		}
	}
	return nil
}

func fieldNames(t reflect.Type) (names []string) {
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		} else if field.Anonymous {
			names = append(names, fieldNames(field.Type)...)
		}
	}
	return names
}

// Nearest returns the name that takes the fewest edits to get from a mistyped one.
func Nearest(typed string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	distance := func(name string) int {
		return levenshtein.ComputeDistance(strings.ToLower(fmt.Sprintf("%.100s", typed)), strings.ToLower(name))
	}
	return slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) })
}

var wanted = map[reflect.Kind]string{
	reflect.String: "text, in quotes if need be", reflect.Bool: "true or false",
	reflect.Slice: "a list", reflect.Map: "an object", reflect.Struct: "an object", reflect.Uint64: "a whole number from 0",
}

func checkValue(value any, t reflect.Type) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if t == quantityType {
		if _, err = ParseQuantity(strings.Trim(string(data), `" `)); err != nil {
			return fmt.Errorf("%.40s is %w", data, err)
		}
	}
	err = json.Unmarshal(data, reflect.New(t).Interface())
	if mistyped := new(json.UnmarshalTypeError); errors.As(err, &mistyped) {
		return fmt.Errorf("got %.40s, want %s", data, cmp.Or(wanted[t.Kind()], "a whole number that fits "+t.Kind().String()))
	}
	return err
}

// The library works out 1e-999999999 digit by digit.
var shortQuantity = regexp.MustCompile(`^[+-]?[\d.]{1,40}([a-zA-Z]{0,2}|[eE][+-]?\d\d?)$`)

// maxQuantity is 1Pi, whose thousandths still fit an int64.
const maxQuantity = 1 << 50

// ParseQuantity is [resource.ParseQuantity] for amounts up to 1Pi.
func ParseQuantity(text string) (resource.Quantity, error) {
	if shortQuantity.MatchString(text) {
		if q, err := resource.ParseQuantity(text); err == nil && q.AsApproximateFloat64() <= maxQuantity {
			return q, nil
		}
	}
	return resource.Quantity{}, errors.New("not a quantity such as 2, 500m or 8Gi, up to 1Pi")
}
