package simulate

import (
	"strings"

	"github.com/driftsim/driftsim/engines"
)

// Version returns the tag of a container's image.
func Version(c engines.Container) string {
	image := c.Image()
	_, tag, _ := strings.Cut(image[strings.LastIndexByte(image, '/')+1:], ":")
	return tag
}

// Parameters returns the "name = value" lines of a configuration file, or nil if it has none.
func Parameters(c engines.Container, file string) (parameters map[string]string) {
	for line := range strings.Lines(c.File(file)) {
		if name, value, ok := strings.Cut(line, "="); ok && !strings.HasPrefix(name, "#") {
			if parameters == nil {
				parameters = map[string]string{}
			}
			parameters[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return parameters
}

// Options returns the --name=value options of a mysqld command. One with no value is ON.
func Options(command []string) map[string]string {
	options := map[string]string{}
	for _, word := range command {
		if option, ok := strings.CutPrefix(word, "--"); ok {
			name, value, valued := strings.Cut(option, "=")
			if options[name] = value; !valued {
				options[name] = "ON"
			}
		}
	}
	return options
}
