package hub_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"

	"github.com/evenness/evenness/data/hub"
)

// Only the files that are opened are downloaded, and only the first time.
func ExampleOpen() {
	files, err := hub.Open(context.Background(), "sentence-transformers/all-MiniLM-L6-v2",
		hub.FromEnvironment(os.Getenv))
	if err != nil {
		log.Fatal(err)
	}
	config, err := fs.ReadFile(files, "config.json")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", config)
}

func ExampleIsName() {
	fmt.Println(hub.IsName("facebook/dinov2-small"), hub.IsName("owner/model@v1.0"), hub.IsName("./models/mine"))
	// Output: true true false
}
