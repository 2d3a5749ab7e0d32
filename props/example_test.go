package props_test

import (
	"context"
	"fmt"

	"github.com/driftsim/driftsim/props"
)

func ExampleRun() {
	s := scenario(forgets) // an operator that removes pods without telling the database
	step, _ := props.ParseStep("scale-in fe 1")
	result, err := props.Run(s, props.Plan{Cluster: s.Cluster, Steps: []props.Step{step}})
	if err != nil {
		panic(err)
	}
	for _, v := range result.Violations {
		fmt.Printf("%s: %s\n", v.Rule, v.Message)
	}
	// Output:
	// truthful-status/running: the cluster says Running, but db-fe-2 is gone from Kubernetes but still registered in StarRocks
	// truthful-status/outcome: request db-horizontalscaling-1 says Succeed, but db-fe-2 is gone from Kubernetes but still registered in StarRocks
	// membership/registry: db-fe-2 is gone from Kubernetes but still registered in StarRocks
}

func ExampleHunt() {
	summary, err := props.Hunt(context.Background(), scenario(forgets), props.Campaign{Seed: 1, StopAtFirst: true})
	if err != nil {
		panic(err)
	}
	fmt.Println("shrunk to", len(summary.Findings[0].Plan.Steps), "step")
	// Output: shrunk to 1 step
}
