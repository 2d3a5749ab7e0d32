package main

import (
	"context"
	"crypto"
	cryptorand "crypto/rand"
	"crypto/rsa"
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

	"k8s.io/client-go/kubernetes"
	ctrl "sigs.k8s.io/controller-runtime"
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

var deeds = map[string]func(with string) string{
	"echo":   func(text string) string { return text },
	"ticket": func(string) string { return strconv.Itoa(<-tickets) },
	"draw":   func(string) string { return draw() },
	"keys":   keys,
	"sleep": func(text string) string {
		d, err := time.ParseDuration(text)
		time.Sleep(d)
		return outcome(time.Now().Format(time.RFC3339), err)
	},

	"getenv": os.Getenv,
	"read": func(path string) string {
		text, err := os.ReadFile(path)
		return outcome(string(text), err)
	},
	"write":  func(path string) string { return outcome("written", os.WriteFile(path, nil, 0o600)) },
	"run":    func(path string) string { return outcome("ran", exec.Command(path).Run()) },
	"lookup": func(host string) string { return outcome(net.LookupHost(host)) },
	"cname":  func(host string) string { return outcome(net.LookupCNAME(host)) },
	"dial":   func(address string) string { return outcome(net.Dial("tcp", address)) },
	"socket": func(string) string {
		return outcome(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	},
	"get": func(url string) string {
		response, err := http.Get(url)
		if err != nil {
			return outcome("", err)
		}
		return outcome(response.Status, response.Body.Close())
	},

	"api": func(path string) string {
		text, err := kubernetes.NewForConfigOrDie(ctrl.GetConfigOrDie()).RESTClient().Get().AbsPath(path).Do(context.Background()).Raw()
		return outcome(string(text), err)
	},

	"panic": func(text string) string { panic(text) },
	"crash": func(text string) string {
		go func() { panic(text) }()
		return ""
	},
	"exit": func(text string) string {
		fmt.Println(text)
		os.Exit(3)
		return ""
	},
	"spin": func(string) string {
		for {
			runtime.KeepAlive(rand.Int())
		}
	},
	"block": func(string) string {
		ends := make([]int, 2)
		if err := syscall.Pipe(ends); err != nil {
			return err.Error()
		}
		return outcome(syscall.Read(ends[0], make([]byte, 1)))
	},
	"litter": func(string) string {
		for range 100 {
			runtime.KeepAlive(make([]byte, 1<<20))
		}
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return strconv.FormatUint(stats.HeapAlloc>>20, 10)
	},
}

func outcome[T any](value T, err error) string {
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(value)
}

// keys returns how many of 40 RSA keys of a size can sign, and differ.
func keys(size string) string {
	bits, _ := strconv.Atoi(size)
	sound, digest := map[string]bool{}, make([]byte, 32)
	for range 40 {
		key, err := rsa.GenerateKey(cryptorand.Reader, bits)
		if err != nil {
			return err.Error()
		}
		signature, err := key.Sign(cryptorand.Reader, digest, crypto.SHA256)
		if err == nil && rsa.VerifyPKCS1v15(&key.PublicKey, crypto.SHA256, digest, signature) == nil {
			sound[key.N.String()] = true
		}
	}
	return strconv.Itoa(len(sound))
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
