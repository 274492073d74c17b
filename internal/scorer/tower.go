package scorer

import (
	"errors"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/nn"
	"github.com/evenhand-go/evenhand/internal/tensor"
)

// tower is ncf's scorer: user · factors + bias + MLP(user, item). The MLP's
// first layer is a sum of the user's part, the item's, and a multiple of
// user · factors, so no matrix is applied per pair. An item's row holds its
// factors, its part, and its bias.
type tower struct {
	table kernel.Matrix
	// first gives the user's part and byProduct the product's; rest is the
	// layers after the first.
	first     nn.Dense
	byProduct []float32
	rest      *nn.MLP
}

func loadTower(from tensor.Set, dim, items int) Scorer {
	rest := nn.LoadMLP(from.Under("rest"), tensor.AnySize, 1)
	if rest == nil {
		return nil
	}
	if rest.In() == 0 {
		from.Fail(errors.New("a layer of ncf is empty"))
	}
	first := nn.Dense{W: from.Under("first").Get("weight", dim, rest.In()), B: from.Under("first").Vector("bias", rest.In())}
	return &tower{from.Get("items", items, dim+rest.In()+1), first, from.Under("first").Vector("product", rest.In()), rest}
}

// Save implements Scorer.
func (t *tower) Save(to tensor.Set) {
	to.Put("items", t.table)
	to.Under("first").Put("weight", t.first.W)
	to.Under("first").PutVector("bias", t.first.B)
	to.Under("first").PutVector("product", t.byProduct)
	t.rest.Save(to.Under("rest"))
}

// Dim implements Scorer.
func (t *tower) Dim() int { return t.first.W.Rows }

// Items implements Scorer.
func (t *tower) Items() kernel.Matrix { return t.table }

// WithItems implements Scorer.
func (t *tower) WithItems(table kernel.Matrix) Scorer {
	return &tower{table, t.first, t.byProduct, t.rest}
}

// NewPass implements Scorer.
func (t *tower) NewPass() Pass {
	width := t.rest.In()
	return &towerPass{tower: t, layers: t.rest.NewWorkspace(), part: kernel.NewMatrix(1, width)}
}

type towerPass struct {
	*tower
	layers *nn.Workspace
	// part is the user's part of the first layer, or its gradient.
	part, hidden kernel.Matrix
	dProducts    []float32
	span         []int32
}

func (p *towerPass) Score(user []float32, items []int32, scores []float32) {
	if len(items) == 0 {
		return
	}
	kernel.GatherDot(scores, user, p.table, items)
	p.first.Forward(p.part, kernel.RowMatrix(user))
	p.hidden.Resize(len(items), p.part.Cols)
	kernel.MulBias(p.hidden, column(scores[:len(items)]), kernel.RowMatrix(p.byProduct), p.part.Data)
	for j, item := range items {
		tail := p.table.Row(int(item))[len(user):]
		kernel.Axpy(1, tail[:p.part.Cols], p.hidden.Row(j))
		scores[j] += tail[p.part.Cols]
	}
	kernel.LeakyReLU(p.hidden.Data, p.hidden.Data, p.rest.Slope)
	kernel.Axpy(1, p.layers.Forward(p.hidden).Data, scores)
}

func (p *towerPass) Backward(user []float32, items []int32, dScores, dUser []float32, dItems kernel.Matrix) {
	if len(items) == 0 {
		return
	}
	dHidden := p.layers.Backward(column(dScores[:len(items)]), nil)
	kernel.LeakyReLUBackward(dHidden.Data, p.hidden.Data, p.rest.Slope)
	clear(p.part.Data)
	kernel.AddColumnSums(p.part.Data, dHidden)
	for k := range dUser {
		dUser[k] += kernel.Dot(p.part.Data, p.first.W.Row(k))
	}
	p.dProducts = append(p.dProducts[:0], dScores...)
	for j := range items {
		p.dProducts[j] += kernel.Dot(p.byProduct, dHidden.Row(j))
	}
	kernel.GatherAxpy(dUser, p.dProducts, p.table, items)
	if dItems.Rows == 0 {
		return
	}
	kernel.ScatterAxpy(dItems, items, p.dProducts, user)
	for j, item := range items {
		tail := dItems.Row(int(item))[len(user):]
		kernel.Axpy(1, dHidden.Row(j), tail)
		tail[dHidden.Cols] += dScores[j]
	}
}

func (p *towerPass) ScoreRange(users kernel.Matrix, first int, scores kernel.Matrix) {
	p.span = scoreEach(p, p.span, users, first, scores)
}

// scoreEach is ScoreRange by way of Score. It returns span, its scratch space.
func scoreEach(p Pass, span []int32, users kernel.Matrix, first int, scores kernel.Matrix) []int32 {
	span = resized(span, scores.Cols)
	for j := range span {
		span[j] = int32(first + j)
	}
	for u := range users.Rows {
		p.Score(users.Row(u), span, scores.Row(u))
	}
	return span
}

func column(v []float32) kernel.Matrix { return kernel.Matrix{Rows: len(v), Cols: 1, Data: v} }
