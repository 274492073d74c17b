package nn

import "github.com/evenhand-go/evenhand/internal/kernel"

// Every loss is scale times a sum over rows, so that the parts of a batch add
// up; a scale of 1/rows gives the mean. Each sets grad to its gradient in the
// logits, and grad must not share their storage.

// Softmax sets each row of dst to the probabilities for that row of logits.
// dst may be logits.
func Softmax(dst, logits kernel.Matrix) { kernel.Softmax(dst, logits, nil) }

// sumRows sets grad to the softmax of logits, and adds up what loss returns for
// each row i: its logits z, its probabilities p, and ln Σ e^z.
func sumRows(grad, logits kernel.Matrix, loss func(i int, z, p []float32, logSum float32) float32) float64 {
	var total float64
	var logSums [256]float32
	for lo := 0; lo < logits.Rows; lo += len(logSums) {
		hi := min(logits.Rows, lo+len(logSums))
		kernel.Softmax(grad.Slice(lo, hi), logits.Slice(lo, hi), logSums[:])
		for i := lo; i < hi; i++ {
			total += float64(loss(i, logits.Row(i), grad.Row(i), logSums[i-lo]))
		}
	}
	return total
}

// CrossEntropy is the loss −classWeights[label]·ln p[label], where p is the
// softmax of a row. Rows with a negative label count for nothing, and nil
// weights are all 1.
func CrossEntropy(grad, logits kernel.Matrix, labels []int32, classWeights []float32, scale float32) float64 {
	return sumRows(grad, logits, func(i int, z, p []float32, logSum float32) float32 {
		label := int(labels[i])
		if label < 0 {
			clear(p)
			return 0
		}
		weight := scale * weightOf(classWeights, label)
		p[label]--
		for c := range p {
			p[c] *= weight
		}
		return weight * (logSum - z[label])
	})
}

// SoftCrossEntropy is the loss −Σ classWeights[c]·targets[c]·ln p[c]. A row of
// zero targets counts for nothing, and nil weights are all 1.
func SoftCrossEntropy(grad, logits, targets kernel.Matrix, classWeights []float32, scale float32) float64 {
	return sumRows(grad, logits, func(i int, z, p []float32, logSum float32) float32 {
		var loss, total float32
		for c, t := range targets.Row(i) {
			weight := weightOf(classWeights, c) * t
			total += weight
			loss += weight * (logSum - z[c])
		}
		for c, t := range targets.Row(i) {
			p[c] = scale * (total*p[c] - weightOf(classWeights, c)*t)
		}
		return scale * loss
	})
}

// Entropy is the loss −Σ p[c]·ln p[c]. Descent with a negative scale raises
// the entropy.
func Entropy(grad, logits kernel.Matrix, scale float32) float64 {
	return sumRows(grad, logits, func(_ int, z, p []float32, logSum float32) float32 {
		var mean float32
		for c, v := range z {
			mean += p[c] * v
		}
		for c, v := range z {
			p[c] *= scale * (mean - v)
		}
		return scale * (logSum - mean)
	})
}

// Logistic is the loss −weights[i]·(t·ln s + (1−t)·ln(1−s)), where s is the
// sigmoid of logits[i] and t = targets[i] is from 0 to 1. nil weights are all 1.
func Logistic(grad, logits, targets, weights []float32, scale float32) float64 {
	// The loss is max(z, 0) − t·z − ln sigmoid(|z|), which cannot overflow.
	for i, z := range logits {
		grad[i] = max(z, -z)
	}
	grad = grad[:len(logits)]
	kernel.Sigmoid(grad, grad)
	kernel.Log(grad, grad)
	var loss float64
	for i, z := range logits {
		loss += float64(weightOf(weights, i) * (max(z, 0) - targets[i]*z - grad[i]))
	}
	kernel.Sigmoid(grad, logits)
	for i, s := range grad {
		grad[i] = scale * weightOf(weights, i) * (s - targets[i])
	}
	return float64(scale) * loss
}

func weightOf(weights []float32, i int) float32 {
	if weights == nil {
		return 1
	}
	return weights[i]
}

// BalancedWeights returns class weights under which every class present in
// labels counts equally and the mean weight of a label is 1. Negative labels
// are ignored.
func BalancedWeights(labels []int32, classes int) []float32 {
	counts := make([]int, classes)
	total, present := 0, 0
	for _, label := range labels {
		if label < 0 {
			continue
		}
		if counts[label] == 0 {
			present++
		}
		counts[label]++
		total++
	}
	weights := make([]float32, classes)
	for c, count := range counts {
		if count > 0 {
			weights[c] = float32(total) / float32(present*count)
		}
	}
	return weights
}
