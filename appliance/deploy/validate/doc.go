// Package validate checks the deployment files with Docker's and Kubernetes's own code.
// It is a module of its own, so that users never download those.
package validate
