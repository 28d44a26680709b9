// Package isolate shields a command from the kernels that it runs. A CPU driver
// runs them inside the process, where they can crash it or print into its output.
package isolate
