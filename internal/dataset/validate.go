package dataset

// Validate reports options that are wrong whatever the data.
func (o Options) Validate() error {
	_, err := o.parse()
	return err
}
