package nn

import (
	"math"

	"github.com/evenhand-go/evenhand/internal/kernel"
)

// Every loss is scale times a sum over rows, so that the parts of a batch add
// up; a scale of 1/rows gives the mean. Each sets grad to its gradient in the
// logits, and grad must not share their storage.

// Softmax sets each row of dst to the probabilities for that row of logits.
// dst may be logits.
func Softmax(dst, logits kernel.Matrix) {
	for i := range logits.Rows {
		row, out := logits.Row(i), dst.Row(i)
		top := largest(row)
		for j, v := range row {
			out[j] = v - top
		}
	}
	kernel.Exp(dst.Data, dst.Data)
	for i := range dst.Rows {
		kernel.Scale(1/kernel.Sum(dst.Row(i)), dst.Row(i))
	}
}

func largest(x []float32) float32 {
	top := x[0]
	for _, v := range x[1:] {
		top = max(top, v)
	}
	return top
}

// logSumExp returns ln Σ e^logits, from the probability that cannot underflow.
func logSumExp(logits, probabilities []float32) float32 {
	return largest(logits) - float32(math.Log(float64(largest(probabilities))))
}

// CrossEntropy is the loss −classWeights[label]·ln p[label], where p is the
// softmax of a row. Rows with a negative label count for nothing, and nil
// weights are all 1.
func CrossEntropy(grad, logits kernel.Matrix, labels []int32, classWeights []float32, scale float32) float64 {
	Softmax(grad, logits)
	var loss float64
	for i := range logits.Rows {
		label, p := labels[i], grad.Row(i)
		if label < 0 {
			clear(p)
			continue
		}
		weight := scale * weightOf(classWeights, int(label))
		loss += float64(weight * (logSumExp(logits.Row(i), p) - logits.Row(i)[label]))
		p[label]--
		kernel.Scale(weight, p)
	}
	return loss
}

// SoftCrossEntropy is the loss −Σ classWeights[c]·targets[c]·ln p[c]. A row of
// zero targets counts for nothing, and nil weights are all 1.
func SoftCrossEntropy(grad, logits, targets kernel.Matrix, classWeights []float32, scale float32) float64 {
	Softmax(grad, logits)
	var loss float64
	for i := range logits.Rows {
		z, p := logits.Row(i), grad.Row(i)
		norm := logSumExp(z, p)
		var total float32
		for c, t := range targets.Row(i) {
			weight := scale * weightOf(classWeights, c) * t
			total += weight
			loss += float64(weight * (norm - z[c]))
		}
		for c, t := range targets.Row(i) {
			p[c] = total*p[c] - scale*weightOf(classWeights, c)*t
		}
	}
	return loss
}

// Entropy is the loss −Σ p[c]·ln p[c]. Descent with a negative scale raises
// the entropy.
func Entropy(grad, logits kernel.Matrix, scale float32) float64 {
	Softmax(grad, logits)
	var loss float64
	for i := range logits.Rows {
		z, p := logits.Row(i), grad.Row(i)
		mean := kernel.Dot(p, z)
		loss += float64(scale * (logSumExp(z, p) - mean))
		for c := range p {
			p[c] *= scale * (mean - z[c])
		}
	}
	return loss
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
