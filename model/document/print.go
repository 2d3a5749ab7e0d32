package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Print returns a value as YAML, by its json tags, so that [Each] and [Decode] give it back.
func Print(value any) (string, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return "", err
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err = encoder.Encode(nodeOf(tree))
	return text.String(), err
}

// Left to themselves, the libraries print these so that they are read as something else.
var needsQuotes = regexp.MustCompile(`[^ -~]|^(?i:<<|y|n|yes|no|on|off)$`)

func nodeOf(value any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch value := value.(type) {
	case map[string]any:
		node.Kind = yaml.MappingNode
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, nodeOf(key), nodeOf(value[key]))
		}
	case []any:
		node.Kind = yaml.SequenceNode
		for _, item := range value {
			node.Content = append(node.Content, nodeOf(item))
		}
	case string:
		if node.Tag, node.Value = "!!str", value; needsQuotes.MatchString(value) {
			node.Style = yaml.DoubleQuotedStyle
		}
	case nil:
		node.Value = "null"
	default:
		node.Value = fmt.Sprint(value)
	}
	return node
}
