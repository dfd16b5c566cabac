package field

// Hybrid changes to the Julian calendar before 1582. It is for wall-clock times, whose zone is not in
// doubt, so [Calendar.Rebase] never fails on it.
var Hybrid = Calendar{julian: true, utc: true}
