// Prints the operator's install manifest for the version given as the only argument.
package main

import (
	"log"
	"os"

	"github.com/cloudnative-pg/cloudnative-pg/releases"
)

func main() {
	manifest, err := releases.OperatorManifests.ReadFile("cnpg-" + os.Args[1] + ".yaml")
	if err != nil {
		log.Fatal(err)
	}
	if _, err := os.Stdout.Write(manifest); err != nil {
		log.Fatal(err)
	}
}
