package harness

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strconv"
)

// Main runs the workloads that the command line selects, and prints a Markdown table.
func Main(workloads ...[]Workload) {
	only := flag.String("only", "", "run the workloads whose name matches this regular expression")
	scale := flag.Float64("scale", 1, "multiply every size by this; the targets hold at 1")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this file")
	flag.Parse()
	if err := runAll(slices.Concat(workloads...), *only, *scale, *profile); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runAll(workloads []Workload, only string, scale float64, profile string) error {
	selected, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	if profile != "" {
		file, err := os.Create(profile)
		if err == nil {
			err = pprof.StartCPUProfile(file)
		}
		if err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	fmt.Printf("%s %s/%s, %d cores, scale %g\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), scale)
	fmt.Println("| workload | unit | miniyt | peer | its figure | ratio | target |")
	fmt.Println("| --- | --- | --: | --- | --: | --: | --- |")
	var failures []error
	for _, w := range workloads {
		if selected.MatchString(w.Name) {
			failures = append(failures, run(os.Stdout, w, scale))
		}
	}
	return errors.Join(failures...)
}

func run(out io.Writer, w Workload, scale float64) error {
	return Run(w.Name, scale, func(b *B) {
		w.Run(b)
		for _, c := range b.comparisons {
			b.Check(c.print(out))
		}
	})
}

// Run calls fn and then its clean-ups, and returns the error that ended it, if one did.
func Run(name string, scale float64, fn func(*B)) (err error) {
	b := &B{scale: scale}
	defer func() {
		for _, cleanup := range slices.Backward(b.cleanups) {
			cleanup()
		}
	}()
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = fmt.Errorf("%s: %w", name, cause.err)
		default:
			panic(cause)
		}
	}()
	fn(b)
	return nil
}

func (c *Comparison) print(out io.Writer) error {
	ours := c.Median(Ours)
	head := fmt.Sprintf("%s | %s | %s", c.name, c.unit, Figure(ours))
	for _, peer := range c.order {
		if peer == Ours {
			continue
		}
		ratio, target := ours/c.Median(peer), ""
		if most, ok := c.targets[peer]; ok {
			target = fmt.Sprintf("≤ %.2f, met", most)
			if ratio > most {
				target = fmt.Sprintf("≤ %.2f, **missed**", most)
			}
		}
		if _, err := fmt.Fprintf(out, "| %s | %s | %s | %.2f | %s |\n", head, peer, Figure(c.Median(peer)), ratio, target); err != nil {
			return err
		}
		head = " | | "
	}
	return nil
}

// Figure keeps three significant digits, without an exponent.
func Figure(v float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
