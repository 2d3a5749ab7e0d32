// Package engines holds the three contracts between driftsim and a database.
//
// A [Definition] says how to run the database on Kubernetes, and its [Admin]
// manages it over SQL. Both ship to production with the reconcile core. A
// [Model] is the simulated database, and lives in a package of its own so that
// an operator's binary never links it.
package engines
