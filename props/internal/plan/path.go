package plan

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// maxPath bounds how deep an object a step can make.
const maxPath = 1000

var dottedPath = regexp.MustCompile(`^\w[\w-]*(\.[\w-]+|\[\d+\])*$`)

// ParsePath returns the keys and indexes of a dotted path or a JSON pointer.
func ParsePath(path string) ([]string, error) {
	if len(path) > maxPath {
		return nil, fmt.Errorf("a path of %d bytes, over the limit of %d", len(path), maxPath)
	}
	if dottedPath.MatchString(path) {
		return strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }), nil
	}
	keys := strings.Split(path, "/")
	if keys[0] != "" || len(keys) < 2 || strings.ContainsFunc(path, unicode.IsSpace) {
		return nil, fmt.Errorf("%q is not a path such as spec.groups[0].replicas or /spec/labels/a~1b", path)
	}
	for i := range keys {
		keys[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(keys[i])
	}
	return keys[1:], nil
}

// ParseValue reads the JSON of a step.
func ParseValue(text string) (value any, err error) {
	err = utiljson.Unmarshal([]byte(text), &value)
	return value, err
}

// SetField returns node with a field set, or with nil removed. It makes the objects on the way, but not the items of a list.
func SetField(node any, path []string, value any) (any, error) {
	if len(path) == 0 {
		return value, nil
	}
	var err error
	switch node := node.(type) {
	case nil:
		if _, notIndex := strconv.Atoi(path[0]); notIndex == nil {
			return nil, fmt.Errorf("there is no list to take item %s of", path[0])
		}
		if value == nil {
			return nil, nil
		}
		return SetField(map[string]any{}, path, value)
	case map[string]any:
		node[path[0]], err = SetField(node[path[0]], path[1:], value)
		if node[path[0]] == nil {
			delete(node, path[0])
		}
		return node, err
	case []any:
		i, err := strconv.Atoi(path[0])
		if err != nil || i < 0 || i >= len(node) {
			return nil, fmt.Errorf("%s is no index of a list of %d", path[0], len(node))
		}
		node[i], err = SetField(node[i], path[1:], value)
		return slices.DeleteFunc(node, func(item any) bool { return item == nil }), err
	}
	return nil, fmt.Errorf("%v has no field %s", node, path[0])
}

// Field returns the value at a path, or nil.
func Field(node any, path []string) any {
	for _, key := range path {
		switch parent := node.(type) {
		case map[string]any:
			node = parent[key]
		case []any:
			i, err := strconv.Atoi(key)
			if err != nil || i < 0 || i >= len(parent) {
				return nil
			}
			node = parent[i]
		default:
			return nil
		}
	}
	return node
}

// FormatPath is the reverse of [ParsePath]. It gives a pointer only where it must.
func FormatPath(keys []string) string {
	var dotted, pointer string
	for _, key := range keys {
		pointer += "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(key)
		if _, err := strconv.ParseUint(key, 10, 16); err == nil {
			dotted += "[" + key + "]"
		} else {
			dotted += "." + key
		}
	}
	dotted = strings.TrimPrefix(dotted, ".")
	if parsed, _ := ParsePath(dotted); slices.Equal(parsed, keys) {
		return dotted
	}
	return pointer
}

// Assignment returns the step of that verb, set or try, which gives a field a value.
func Assignment(verb, path string, value any) (Step, error) {
	data, err := json.Marshal(value)
	return Step{Verb: verb, Path: path, Text: OneWord(data)}, err
}

// Assigned returns the path and the value of a set or try step.
func Assigned(s Step) (path []string, value any) {
	path, _ = ParsePath(s.Path) // both have been parsed before
	value, _ = ParseValue(s.Text)
	return path, value
}
