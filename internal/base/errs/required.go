package errs

// Required refuses an empty value of a parameter.
func Required(name, value string) error {
	if value == "" {
		return MissingParameter(name)
	}
	return nil
}

// Need returns a required parameter. If it is missing it sets err, unless that is set already.
func Need[T any](name string, value *T, err *error) (zero T) {
	if value != nil {
		return *value
	}
	if *err == nil {
		*err = MissingParameter(name)
	}
	return zero
}
