package folder_test

import (
	"fmt"
	"testing/fstest"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/folder"
)

func ExampleRead() {
	// For a folder on disk, use os.DirFS.
	root := fstest.MapFS{"good/1.txt": {Data: []byte("Fine tea.")}, "bad/2.txt": {Data: []byte("Cold soup.")}}
	t, err := folder.Read(root, "reviews", data.ReadOptions{})
	if err != nil {
		panic(err)
	}
	fmt.Println(t.IDs[0], t.Labels[0], t.Text(0))
	// Output: bad/2.txt bad Cold soup.
}
