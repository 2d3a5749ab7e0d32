//go:build ignore

package rsa

import "crypto/internal/fips140/drbg"

// lockstepPrimes has, for each size, what makes a prime when it is added to a first byte of 0xC0, 0xC1 and so on.
// The keys protect nothing. To search for one would cost more than all the rest of a run.
var lockstepPrimes = map[int][]uint16{
	1024: {1037, 973, 1385, 161, 45, 77, 1555, 193, 197, 1277, 385, 881, 2435, 1261, 615, 617},
	1536: {1837, 93, 285, 161, 583, 375, 461, 405, 47, 43, 145, 311, 2255, 2013, 95, 739},
	2048: {439, 1143, 1517, 329, 2875, 1635, 1325, 639, 303, 1631, 489, 5421, 1727, 2227, 741, 1385},
}

// lockstepTaken counts them from where the seed says, so that a new process has new keys.
var lockstepTaken int

// lockstepPrime returns nil for any other size.
func lockstepPrime(bits int) []byte {
	ends := lockstepPrimes[bits]
	if ends == nil {
		return nil
	}
	if lockstepTaken == 0 {
		var start [1]byte
		drbg.Read(start[:])
		lockstepTaken = 2 * int(start[0])
	}
	// Each round pairs them up in another way, so that keys do not soon repeat.
	round, n := lockstepTaken/2/len(ends), lockstepTaken/2%len(ends)
	if lockstepTaken%2 == 1 {
		n = (n + 1 + round%(len(ends)/2-1)) % len(ends)
	}
	lockstepTaken++
	b := make([]byte, bits/8)
	b[0], b[len(b)-2], b[len(b)-1] = 0xC0+byte(n), byte(ends[n]>>8), byte(ends[n])
	return b
}
