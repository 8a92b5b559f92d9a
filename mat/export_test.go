package mat

// SmallPanels sends small matrices down the paths meant for large ones, and returns the function that undoes it.
func SmallPanels() (restore func()) {
	leaf, panel, block, panels := triangleLeaf, luPanel, luBlock, qrPanels
	triangleLeaf, luPanel, luBlock, qrPanels = 2, 2, 3, []int{5, 2}
	return func() { triangleLeaf, luPanel, luBlock, qrPanels = leaf, panel, block, panels }
}
