package props

import (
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

// parsePath returns the keys and indexes of a dotted path or a JSON pointer.
func parsePath(path string) ([]string, error) {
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

func parseValue(text string) (value any, err error) {
	err = utiljson.Unmarshal([]byte(text), &value)
	return value, err
}

// setField returns node with a field set, or with nil removed. It makes the objects on the way, but not the items of a list.
func setField(node any, path []string, value any) (any, error) {
	if len(path) == 0 {
		return value, nil
	}
	var err error
	switch node := node.(type) {
	case nil:
		if _, notIndex := strconv.Atoi(path[0]); notIndex == nil {
			return nil, fmt.Errorf("there is no list to take item %s of", path[0])
		} else if value == nil {
			return nil, nil
		}
		return setField(map[string]any{}, path, value)
	case map[string]any:
		if node[path[0]], err = setField(node[path[0]], path[1:], value); node[path[0]] == nil {
			delete(node, path[0])
		}
		return node, err
	case []any:
		i, err := strconv.Atoi(path[0])
		if err != nil || i < 0 || i >= len(node) {
			return nil, fmt.Errorf("%s is no index of a list of %d", path[0], len(node))
		}
		node[i], err = setField(node[i], path[1:], value)
		return slices.DeleteFunc(node, func(item any) bool { return item == nil }), err
	}
	return nil, fmt.Errorf("%v has no field %s", node, path[0])
}

func hasField(node any, path []string) bool {
	for _, key := range path {
		switch parent := node.(type) {
		case map[string]any:
			node = parent[key]
		case []any:
			if i, _ := strconv.Atoi(key); i < len(parent) { // setField has found it to be an index
				node = parent[i]
				continue
			}
			return false
		default:
			return false
		}
	}
	return node != nil
}
