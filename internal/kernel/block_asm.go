//go:build (amd64 || arm64) && !purego

package kernel

// corner returns where the tile at row i and column j begins in each matrix.
func (p *product) corner(i, j int) (c, from, a, b *float32) {
	if p.from != nil {
		from = &p.from[i*p.fromRow+j]
	}
	return &p.c[i*p.cRow+j], from, &p.a[i*p.aRow], &p.b[j/panel*p.bPanel+j%panel]
}
