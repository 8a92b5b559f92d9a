package identity

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
)

// A Digest is the SHA-256 hash of the data that is written to it. Writes never fail.
//
// Checkpoints and models hold digests of their data. What a model writes to its
// digest, and the form in which it stores the result, are therefore part of its
// file format: after a change to either, older checkpoints would not resume.
type Digest struct{ hash.Hash }

// NewDigest returns the digest of no data.
func NewDigest() Digest { return Digest{sha256.New()} }

// WriteNumbers adds numbers to a digest, in little-endian order on every machine.
func WriteNumbers[N int32 | float32](d Digest, numbers []N) {
	_ = binary.Write(d, binary.LittleEndian, numbers) // These types always have an encoding.
}

// String returns the whole digest in hexadecimal.
func (d Digest) String() string { return hex.EncodeToString(d.Sum(nil)) }

// Short returns the first 16 digits, which are enough to tell data apart in a message.
func (d Digest) Short() string { return d.String()[:16] }

// Labelled returns [Digest.Short] after the name of the algorithm, as in "sha256:e3b0c44298fc1c14".
func (d Digest) Labelled() string { return "sha256:" + d.Short() }
