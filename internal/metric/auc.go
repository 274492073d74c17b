package metric

import (
	"math"
	"slices"
)

// AUC returns the chance that a positive row scores above a negative one, a
// tie counting half. It is 0.5 where either kind is absent.
func AUC(scores []float32, positive []bool) float64 {
	return new(Ranker).Place(scores, positive, nil)
}

// Ranker computes AUCs, and keeps its scratch space between them.
type Ranker struct{ keys, spare []uint64 }

// Place returns AUC(scores, positive). Unless placements is nil, it sets each
// row's entry to the share of the other kind's rows against which that row is
// in the right order. The mean over either kind is the AUC, and their spread
// gives its variance (DeLong et al. 1988).
func (r *Ranker) Place(scores []float32, positive []bool, placements []float32) float64 {
	keys := r.sorted(scores)
	positives := 0
	for _, p := range positive {
		positives += count(p)
	}
	negatives := len(scores) - positives
	if positives == 0 || negatives == 0 {
		for i := range placements {
			placements[i] = 0.5
		}
		return 0.5
	}
	var wins float64
	positivesBelow := 0
	for lo, hi := 0, 0; lo < len(keys); lo = hi {
		tied := 0
		for ; hi < len(keys) && keys[hi]>>32 == keys[lo]>>32; hi++ {
			tied += count(positive[uint32(keys[hi])])
		}
		beaten := float64(lo-positivesBelow) + float64(hi-lo-tied)/2
		wins += float64(tied) * beaten
		if placements != nil {
			shares := [2]float64{1 - (float64(positivesBelow)+float64(tied)/2)/float64(positives), beaten / float64(negatives)}
			for _, key := range keys[lo:hi] {
				placements[uint32(key)] = float32(shares[count(positive[uint32(key)])])
			}
		}
		positivesBelow += tied
	}
	return wins / (float64(positives) * float64(negatives))
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// sorted returns, ascending by score, keys that hold the score's bits above the
// row. A radix sort is several times as fast as a comparison sort here.
func (r *Ranker) sorted(scores []float32) []uint64 {
	keys := slices.Grow(r.keys[:0], len(scores))[:len(scores)]
	spare := slices.Grow(r.spare[:0], len(scores))[:len(scores)]
	r.keys, r.spare = keys, spare
	var starts [4][256]int
	for i, score := range scores {
		bits := math.Float32bits(score + 0) // Adding 0 makes −0 tie with 0.
		bits ^= uint32(int32(bits)>>31) | 1<<31
		keys[i] = uint64(bits)<<32 | uint64(i)
		for digit := range starts {
			starts[digit][byte(bits>>(8*digit))]++
		}
	}
	for digit := range starts {
		next, at := &starts[digit], 0
		for value, n := range next {
			next[value], at = at, at+n
		}
		for _, key := range keys {
			value := byte(key >> ((32 + 8*digit) & 63))
			spare[next[value]] = key
			next[value]++
		}
		keys, spare = spare, keys
	}
	return keys
}
