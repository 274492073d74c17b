package evenhand_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/evenhand-go/evenhand"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// Train a model, repair both sides of it, and compare before and after.
func Example() {
	ctx := context.Background()
	data := evenhand.SyntheticDataset(1) // or evenhand.LoadDataset

	base := must(evenhand.Train(ctx, data, evenhand.TrainOptions{}))
	fair := must(evenhand.Repair(ctx, base, data, evenhand.RepairOptions{Protect: []string{"gender"}, Balance: "groups"}))
	report := must(evenhand.Audit(ctx, data, evenhand.AuditOptions{}, base, fair))

	for _, key := range []string{"leak.gender", "rsp"} {
		before, after := must(report.Figure(0, key)), must(report.Figure(1, key))
		fmt.Println(key, "is clearly lower:", after.High < before.Low)
	}
	// Output:
	// leak.gender is clearly lower: true
	// rsp is clearly lower: true
}

func ExampleNewDataset() {
	ctx := context.Background()
	data := must(evenhand.NewDataset(ctx, evenhand.Tables{
		Users: []string{"u1", "u1", "u2", "u2", "u3", "u3"},
		Items: []string{"tea", "jam", "tea", "rye", "jam", "rye"},
	}, evenhand.DataOptions{Split: "100,0,0"}))
	model := must(evenhand.Train(ctx, data, evenhand.TrainOptions{}))

	// A list leaves out what its user has, so each has one item left.
	for _, list := range must(model.Recommend(ctx, data, 5)) {
		fmt.Println(list.User, list.Items)
	}
	// Output:
	// u1 [rye]
	// u2 [jam]
	// u3 [tea]
}

func ExampleModel_Predict() {
	model := must(evenhand.Train(context.Background(), evenhand.SyntheticDataset(1), evenhand.TrainOptions{Dim: 8}))

	rating := must(model.Predict("1", "1"))
	fmt.Println("on the scale:", 1 <= rating && rating <= 5)
	_, err := model.Predict("nobody", "1")
	fmt.Println("unknown:", errors.Is(err, evenhand.ErrUnknownID))
	// Output:
	// on the scale: true
	// unknown: true
}

func ExampleRepair_limit() {
	ctx := context.Background()
	data := evenhand.SyntheticDataset(1)
	base := must(evenhand.Train(ctx, data, evenhand.TrainOptions{Dim: 8}))

	// No number of labels can show that a leak is exactly at chance.
	_, err := evenhand.Repair(ctx, base, data, evenhand.RepairOptions{Protect: []string{"gender"}, MaxLeak: 0.5})
	fmt.Println(errors.Is(err, evenhand.ErrUnmet))
	// Output: true
}
