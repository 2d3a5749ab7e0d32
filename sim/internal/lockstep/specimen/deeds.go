package main

import (
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// tickets is made before main, which a linked operator's could not be.
var tickets = func() <-chan int {
	c := make(chan int)
	go func() {
		for n := 1; ; n++ {
			c <- n
		}
	}()
	return c
}()

var deeds = map[string]func(with string) (string, error){
	"echo":   func(text string) (string, error) { return text, nil },
	"fail":   func(text string) (string, error) { return "", errors.New(text) },
	"ticket": func(string) (string, error) { return strconv.Itoa(<-tickets), nil },
	"draw":   func(string) (string, error) { return draw(), nil },
	"sleep": func(text string) (string, error) {
		d, err := time.ParseDuration(text)
		time.Sleep(d)
		return time.Now().Format(time.RFC3339), err
	},

	"getenv": func(name string) (string, error) { return os.Getenv(name), nil },
	"read": func(path string) (string, error) {
		text, err := os.ReadFile(path)
		return outcome(string(text), err)
	},
	"write":  func(path string) (string, error) { return outcome("written", os.WriteFile(path, nil, 0o600)) },
	"run":    func(path string) (string, error) { return outcome("ran", exec.Command(path).Run()) },
	"lookup": func(host string) (string, error) { return outcome(net.LookupHost(host)) },
	"dial":   func(address string) (string, error) { return outcome(net.Dial("tcp", address)) },
	"socket": func(string) (string, error) {
		return outcome(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	},
	"get": func(url string) (string, error) {
		response, err := http.Get(url)
		if err != nil {
			return outcome("", err)
		}
		return response.Status, response.Body.Close()
	},

	"panic": func(text string) (string, error) { panic(text) },
	"crash": func(text string) (string, error) {
		go func() { panic(text) }()
		return "", nil
	},
	"exit": func(text string) (string, error) {
		fmt.Println(text)
		os.Exit(3)
		return "", nil
	},
	"spin": func(string) (string, error) {
		for {
			runtime.KeepAlive(rand.Int())
		}
	},
	"block": func(string) (string, error) {
		ends := make([]int, 2)
		if err := syscall.Pipe(ends); err != nil {
			return "", err
		}
		return outcome(syscall.Read(ends[0], make([]byte, 1)))
	},
	"litter": func(string) (string, error) {
		for range 100 {
			runtime.KeepAlive(make([]byte, 1<<20))
		}
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return strconv.FormatUint(stats.HeapAlloc>>20, 10), nil
	},
}

func outcome[T any](value T, err error) (string, error) {
	if err != nil {
		return err.Error(), nil //nolint:nilerr // It is the answer.
	}
	return fmt.Sprint(value), nil
}

// draw returns a line for each source of chance.
func draw() string {
	const n = 32
	numbers, pointers, heads, tails := map[int]int{}, map[*int]int{}, make(chan int, n), make(chan int, n)
	for i := range n {
		numbers[i], pointers[new(i)] = i, i
		heads <- 0
		tails <- 1
	}
	tosses := make([]int, n)
	for i := range tosses {
		select {
		case tosses[i] = <-heads:
		case tosses[i] = <-tails:
		}
	}
	return fmt.Sprintf("%v\n%v\n%v\n%v\n%v", slices.Collect(maps.Values(numbers)), slices.Collect(maps.Values(pointers)), tosses, rand.Int(), cryptorand.Text())
}
