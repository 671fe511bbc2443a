// Serves Pulumi's Kubernetes provider. Its own main needs files that its module does not hold.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
)

func main() {
	// The Makefile copies the module's schema next to this program.
	schema, err := os.ReadFile(filepath.Join(filepath.Dir(os.Args[0]), "schema.json"))
	if err != nil {
		log.Fatal(err)
	}
	provider.Serve("kubernetes", "4.24.0", schema, nil)
}
