package dynamic

// WeightBefore returns the data weight of the rows of an ordered table's tablet below an index. It is
// not known inside the rows that have been freed.
func (v *View) WeightBefore(tablet int, index int64) (weight int64, known bool, err error) {
	if weight, known := v.ordered.WeightAt(tablet, index); known {
		return weight, true, nil
	}
	last, err := v.StoredRow(tablet, index-1)
	if last == nil {
		return 0, false, err
	}
	return last.Weight, true, nil
}
