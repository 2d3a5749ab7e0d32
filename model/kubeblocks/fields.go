package kubeblocks

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// fieldRules say what to do with the fields that the wire types leave out. Keys
// are paths, with [] for any index. A value is the feature that the field asks
// for, or empty if the field cannot affect a simulation.
type fieldRules map[string]string

// with adds a rule for each of the space-separated fields below prefix.
func (r fieldRules) with(feature, prefix, fields string) fieldRules {
	r = maps.Clone(r)
	for field := range strings.FieldsSeq(fields) {
		r[prefix+field] = feature
	}
	return r
}

const harmless = ""

var commonFields = fieldRules{}.
	with(harmless, "", "kind status").
	with(harmless, "metadata.", "labels uid resourceVersion generation creationTimestamp finalizers managedFields ownerReferences selfLink").
	with(harmless, "metadata.", "deletionTimestamp deletionGracePeriodSeconds")

const componentPath = "spec.componentSpecs[]."

var clusterFields = commonFields.
	with(harmless, "spec.", "runtimeClassName monitor services").
	with(harmless, componentPath, `labels annotations services serviceAccountName monitor disableExporter enabledLogs
		tls issuer rsmTransformPolicy`).
	with("doing without a disruption budget", componentPath, "noCreatePDB").
	with("other switch policies than Noop", componentPath, "switchPolicy").
	with("other pod update policies than PreferInPlace", componentPath, "podUpdatePolicy podUpgradePolicy").
	with(harmless, componentPath+"volumeClaimTemplates[].", "labels annotations spec.accessModes spec.volumeMode spec.volumeAttributesClassName").
	with("sharding", "spec.", "shardingSpecs shardings").
	with("backups", "spec.", "backup").
	with("cluster-wide sizes", "spec.", "replicas resources storage network tenancy availabilityPolicy").
	with("instance templates", componentPath, "instances nodes ordinals flatInstanceOrdinal").
	with("resource claims", componentPath, "resources.claims volumeClaimTemplates[].spec.resources.claims").
	with("update strategies", componentPath, "instanceUpdateStrategy updateStrategy parallelPodManagementConcurrency").
	with("claim retention policies", componentPath, "persistentVolumeClaimRetentionPolicy").
	with("references to other services, such as an Orchestrator", componentPath, "serviceRefs").
	with("references to other objects", componentPath, "userResourceRefs classDefRef configs volumes systemAccounts").
	with("this kind of placement", "spec.schedulingPolicy.", "schedulerName nodeName topologySpreadConstraints").
	with("this kind of placement", componentPath+"schedulingPolicy.", "schedulerName nodeName topologySpreadConstraints")

var requestFields = commonFields.
	with(harmless, "spec.", "ttlSecondsAfterSucceed ttlSecondsAfterUnsuccessfulCompletion").
	with("queueing a forced request", "spec.", "enqueueOnForce").
	with("naming a component by its object", "spec.switchover[].", "componentObjectName").
	with("instance templates", "spec.volumeExpansion[].", "instances").
	with("changing a component's definition", "spec.upgrade.components[].", "componentDefinitionName").
	with(harmless, "spec.", "reconfigure.configurations[].name reconfigures[].configurations[].name").
	with("reconfiguration policies", "spec.", "reconfigure.configurations[].policy reconfigures[].configurations[].policy").
	with("whole configuration files", "spec.", "reconfigure.configurations[].keys[].fileContent reconfigures[].configurations[].keys[].fileContent").
	with(harmless, "spec.expose[].services[].", "ipFamilies ipFamilyPolicy").
	with("Services with ports or selectors of their own", "spec.expose[].services[].", "ports selector podSelector").
	with("Backup", "spec.", "backup backupSpec").
	with("Restore", "spec.", "restore restoreSpec restoreFrom").
	with("resource claims", "spec.verticalScaling[].", "claims").
	with("backups", "spec.horizontalScaling[].", "scaleOut.fromBackup").
	with("backups", "spec.rebuildFrom[].", "backupName restoreEnv sourceBackupTargetName").
	with("Custom operations", "spec.", "custom customSpec").
	with("DataScript", "spec.", "scriptSpec").
	with("sharding", "spec.horizontalScaling[].", "shards").
	with("instance templates", "spec.horizontalScaling[].", "instances nodes scaleOut.instances scaleOut.newInstances scaleIn.instances").
	with("instance templates", "spec.verticalScaling[].", "instances").
	with("this kind of placement", "spec.rebuildFrom[].", "instances[].targetNodeName")

// strip removes the fields that have a rule, unless one asks for something.
// pattern is path with its indexes left out.
func (r fieldRules) strip(node any, path, pattern string) error {
	switch node := node.(type) {
	case []any:
		for i, item := range node {
			if err := r.strip(item, path+"["+strconv.Itoa(i)+"]", pattern+"[]"); err != nil {
				return err
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			path, pattern := strings.TrimPrefix(path+"."+key, "."), strings.TrimPrefix(pattern+"."+key, ".")
			switch feature, ruled := r[pattern]; {
			case !ruled:
				if err := r.strip(node[key], path, pattern); err != nil {
					return err
				}
			case feature == harmless || empty(node[key]) || asByDefault(key, node[key]):
				delete(node, key)
			default:
				return notModelled(path, feature)
			}
		}
	}
	return nil
}

func notModelled(path, feature string) error {
	return fmt.Errorf("%s: driftsim does not model %s", path, feature)
}

// empty reports whether a value asks for nothing. The API server writes a quantity that was left out as "0".
func empty(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), func(v any) bool { return !empty(v) })
	}
	return value == nil || value == "" || value == "0" || value == false || value == 0
}

// asByDefault reports whether a field asks for what KubeBlocks does without it.
func asByDefault(field string, value any) bool {
	object, _ := value.(map[string]any)
	switch field {
	case "backup":
		return object["enabled"] == false
	case "switchPolicy":
		return object["type"] == "Noop"
	case "podUpdatePolicy", "podUpgradePolicy":
		return value == "PreferInPlace"
	}
	return false
}
