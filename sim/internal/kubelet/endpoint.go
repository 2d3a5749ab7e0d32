package kubelet

// Modelled reports whether an engine model recognised the container that was reached.
func (e Endpoint) Modelled() bool {
	_, plain := e.Process.(plainProcess)
	return !plain
}
