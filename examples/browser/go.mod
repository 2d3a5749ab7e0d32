module github.com/driftsim/driftsim/examples/browser

go 1.26
