// Package browser tests the page of a finding in headless Chromium. It is a module
// of its own so that go test ./... needs no browser; .ci/browser runs it.
package browser
