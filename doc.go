// Package evenhand finds and removes two kinds of unfairness in recommender and
// student-assessment models: user vectors that give away attributes such as
// gender, and groups of items that are rarely recommended.
//
// Load a [Dataset], [Train] a [Model] or load one, [Repair] it, and [Audit] both.
// The zero value of every options struct is a good default. The same data,
// options and seed give the same result at any number of threads. Datasets and
// models never change, so goroutines may share them.
package evenhand
