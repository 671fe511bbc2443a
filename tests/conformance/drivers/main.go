// Command drivers lets the Python tests call the Go libraries that flumi must agree with.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/artifact/storage"
	"github.com/fluxcd/pkg/http/fetch"
	"github.com/fluxcd/pkg/tar"
	"gopkg.in/yaml.v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

// Each driver takes one JSON value, and gives one.
var drivers = map[string]func(json.RawMessage) (any, error){
	"archive": taking(archive),
	"fetch":   taking(fetchArtifact),
	"kstatus": taking(kstatus),
	"yaml":    taking(readYAML),
}

// main answers each value on standard input with a line: {"result": ...} or {"error": "..."}.
func main() {
	drive, input, output := drivers[os.Args[1]], json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var request json.RawMessage
		if err := input.Decode(&request); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			panic(err)
		}
		result, err := drive(request)
		if err == nil {
			err = output.Encode(map[string]any{"result": result})
		}
		if err != nil {
			_ = output.Encode(map[string]string{"error": err.Error()})
		}
	}
}

func taking[T any](driver func(T) (any, error)) func(json.RawMessage) (any, error) {
	return func(raw json.RawMessage) (any, error) {
		var request T
		if err := json.Unmarshal(raw, &request); err != nil {
			return nil, err
		}
		return driver(request)
	}
}

// archive packs a folder as source-controller does, and gives the digest.
func archive(request struct{ Folder, File string }) (any, error) {
	artifact := meta.Artifact{Path: filepath.Base(request.File)}
	store := storage.Storage{BasePath: filepath.Dir(request.File)}
	err := store.Archive(&artifact, request.Folder, nil)
	return artifact.Digest, err
}

// fetchArtifact downloads, verifies and unpacks as kustomize-controller does, without its retries.
func fetchArtifact(request struct{ URL, Digest, Folder string }) (any, error) {
	fetcher := fetch.New(fetch.WithUntar(tar.WithMaxUntarSize(tar.UnlimitedUntarSize)))
	err := fetcher.Fetch(request.URL, request.Digest, request.Folder)
	if errors.Is(err, fetch.ErrFileNotFound) {
		return "not found", nil
	}
	return "unpacked", err
}

func kstatus(object unstructured.Unstructured) (any, error) {
	result, err := status.Compute(&object)
	if err != nil {
		return nil, err
	}
	return result.Status, nil
}

func readYAML(text string) (any, error) {
	var value any
	err := yaml.Unmarshal([]byte(text), &value)
	return value, err
}
