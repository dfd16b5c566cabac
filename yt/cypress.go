package yt

// CypressClient reads and changes the tree.
type CypressClient interface {
	sealed
}

// TxClient runs master transactions.
type TxClient interface {
	sealed
}

// AdminClient manages subjects and checks permissions.
type AdminClient interface {
	sealed
}
