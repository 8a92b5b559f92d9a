package mat

// SmallPanels sends small matrices down the paths meant for large ones, and returns the function that undoes it.
func SmallPanels() (restore func()) {
	leaf, panel, panels := triangleLeaf, luPanel, qrPanels
	triangleLeaf, luPanel, qrPanels = 2, 3, []int{5, 2}
	return func() { triangleLeaf, luPanel, qrPanels = leaf, panel, panels }
}
