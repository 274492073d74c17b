package report

import (
	"bytes"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/evenhand-go/evenhand/internal/audit"
)

// Chart is a plot whose series differ in shape and dash as well as in colour,
// so that it reads on paper too.
type Chart struct {
	Title, X, Y string
	Series      []Series
	// Categories, if any, label rows from the top. A point's X is then the number
	// of its row, and its Y is drawn across.
	Categories []string
	// Level, if it has a name, is a line of reference at a value of Y.
	Level Level
}

// Level is a named value, such as that of chance.
type Level struct {
	Name  string
	Value float64
}

// Series is a named line, or loose points.
type Series struct {
	Name   string
	Points []Point
	// Loose leaves the points unjoined, and Bare leaves only the line.
	Loose, Bare bool
}

// Point has an interval around its Y.
type Point struct{ X, Y, Low, High float64 }

// FigurePoint places a known figure at x.
func FigurePoint(x float64, f audit.Figure) Point { return Point{x, f.Value, f.Low, f.High} }

// HistogramSeries draws a distribution as a line through the middles of its bins.
func HistogramSeries(name string, h audit.Histogram) Series {
	s := Series{Name: name, Bare: true}
	for bin, share := range h.Shares {
		x := h.Low + (h.High-h.Low)*(float64(bin)+0.5)/float64(len(h.Shares))
		s.Points = append(s.Points, Point{x, share, share, share})
	}
	return s
}

// chartWidth leaves the text legible when a phone shrinks the chart.
const (
	chartWidth   vg.Length = 340
	chartHeight  vg.Length = 220
	legendHeight vg.Length = 13
)

// SVG draws the chart.
func (c Chart) SVG() ([]byte, error) {
	p, legend := c.frame()
	c.Series = slices.DeleteFunc(slices.Clone(c.Series), func(s Series) bool { return len(s.Points) == 0 })
	for i, series := range c.Series {
		marks, err := c.add(p, i, series)
		if err != nil {
			return nil, err
		}
		legend.Add(shorten(series.Name, 60), marks...)
	}
	entries, height := len(c.Series), chartHeight
	if c.Categories != nil {
		p.Y.Min, p.Y.Max = 0.5-float64(len(c.Categories)), 0.5
		height = 60 + vg.Length(len(c.Categories)*(8+6*len(c.Series)))
	}
	if c.Level.Name != "" && entries > 0 {
		line, err := c.addLevel(p)
		if err != nil {
			return nil, err
		}
		legend.Add(c.Level.Name, line)
		entries++
	}
	below := legendHeight*vg.Length(entries) + 6
	canvas := vgsvg.New(chartWidth, height+below)
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	p.Draw(draw.Crop(whole, 2, -10, below, -6))
	legend.Draw(draw.Crop(whole, 8, 0, 0, -height-4))
	var out bytes.Buffer
	_, err := canvas.WriteTo(&out)
	return out.Bytes(), err
}

func (c Chart) frame() (*plot.Plot, plot.Legend) {
	p, legend := plot.New(), plot.NewLegend()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = shorten(c.Title, 64), c.X, c.Y
	for _, f := range []*font.Font{
		&p.Title.TextStyle.Font, &p.X.Label.TextStyle.Font, &p.Y.Label.TextStyle.Font,
		&p.X.Tick.Label.Font, &p.Y.Tick.Label.Font, &legend.TextStyle.Font,
	} {
		f.Variant, f.Size = "Sans", 10
	}
	legend.Top, legend.Left, legend.Padding, legend.ThumbnailWidth = true, true, 2, 28
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 230}, color.Gray{Y: 230}
	p.Add(grid)
	if c.Categories != nil {
		var ticks plot.ConstantTicks
		for row, name := range c.Categories {
			ticks = append(ticks, plot.Tick{Value: -float64(row), Label: shorten(name, 26)})
		}
		p.Y.Tick.Marker, p.X.Label.Text, p.Y.Label.Text = ticks, c.Y, ""
	}
	return p, legend
}

// place returns where the i-th series has the value y at x.
func (c Chart) place(i int, x, y float64) plotter.XY {
	if c.Categories == nil {
		return plotter.XY{X: x, Y: y}
	}
	apart := 0.7 / float64(len(c.Series))
	return plotter.XY{X: y, Y: -x - apart*(float64(i)-float64(len(c.Series)-1)/2)}
}

func (c Chart) add(p *plot.Plot, i int, s Series) ([]plot.Thumbnailer, error) {
	stroke, glyph := seriesStyle(i)
	var xys plotter.XYs
	for _, point := range s.Points {
		xys = append(xys, c.place(i, point.X, point.Y))
		if point.Low == point.High {
			continue
		}
		interval, err := plotter.NewLine(plotter.XYs{c.place(i, point.X, point.Low), c.place(i, point.X, point.High)})
		if err != nil {
			return nil, err
		}
		interval.Color, interval.Width = stroke.Color, 0.8
		p.Add(interval)
	}
	line, points, err := plotter.NewLinePoints(xys)
	if err != nil {
		return nil, err
	}
	line.LineStyle, points.GlyphStyle = stroke, glyph
	var marks []plot.Thumbnailer
	if !s.Loose && c.Categories == nil {
		p.Add(line)
		marks = append(marks, line)
	}
	if !s.Bare {
		p.Add(points)
		marks = append(marks, points)
	}
	return marks, nil
}

func (c Chart) addLevel(p *plot.Plot) (*plotter.Line, error) {
	ends := plotter.XYs{{X: p.X.Min, Y: c.Level.Value}, {X: p.X.Max, Y: c.Level.Value}}
	if c.Categories != nil {
		ends = plotter.XYs{{X: c.Level.Value, Y: p.Y.Min}, {X: c.Level.Value, Y: p.Y.Max}}
	}
	line, err := plotter.NewLine(ends)
	if err == nil {
		line.Color, line.Dashes = color.Gray{Y: 90}, []vg.Length{2, 2}
		p.Add(line)
	}
	return line, err
}

// seriesStyle takes its colours from Okabe and Ito's palette for colour-blind readers.
func seriesStyle(i int) (draw.LineStyle, draw.GlyphStyle) {
	colours := []color.RGBA{
		{213, 94, 0, 255}, {0, 114, 178, 255}, {0, 158, 115, 255}, {0, 0, 0, 255},
		{204, 121, 167, 255}, {230, 159, 0, 255}, {86, 180, 233, 255},
	}
	dashes := [][]vg.Length{nil, {6, 3}, {1.5, 2}, {8, 2, 2, 2}, {3, 3}, {10, 4}}
	shapes := []draw.GlyphDrawer{
		draw.RingGlyph{}, draw.BoxGlyph{}, draw.TriangleGlyph{}, draw.CircleGlyph{},
		draw.CrossGlyph{}, draw.SquareGlyph{}, draw.PyramidGlyph{}, draw.PlusGlyph{},
	}
	colour := colours[i%len(colours)]
	return draw.LineStyle{Color: colour, Width: 1.2, Dashes: dashes[i%len(dashes)]},
		draw.GlyphStyle{Color: colour, Radius: 2.8, Shape: shapes[i%len(shapes)]}
}

func shorten(text string, most int) string {
	if runes := []rune(Plain(text)); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return Plain(text)
}
