package command

// The two commands of this file are the Iceberg REST catalog, less its routes.

// ReadIcebergCatalog runs an operation that changes no table and no namespace.
type ReadIcebergCatalog struct {
	Call[IcebergAnswer] `yson:"-"`
	IcebergRequest
}

// ChangeIcebergCatalog runs any other.
type ChangeIcebergCatalog struct {
	Call[IcebergAnswer] `yson:"-"`
	IcebergRequest
}

// IcebergRequest is one request of the REST protocol.
type IcebergRequest struct {
	// Operation is named as in the protocol, such as "loadTable".
	Operation string `yson:"operation"`
	// Namespace is also the parent of a listing of namespaces.
	Namespace string `yson:"namespace,omitempty"`
	Table     string `yson:"table,omitempty"`
	Body      string `yson:"body,omitempty"` // in JSON
	PageToken string `yson:"page_token,omitempty"`
	PageSize  int    `yson:"page_size,omitempty"` // 0 means all
	Purge     bool   `yson:"purge,omitempty"`
}

// IcebergAnswer is the answer to one.
type IcebergAnswer struct {
	Body string `yson:"body,omitempty"` // in JSON, or empty
}

// MaxIcebergBody bounds the body of an [IcebergRequest].
const MaxIcebergBody = 8 << 20

// IcebergFault is the type of an error in the REST protocol.
type IcebergFault string

// IcebergFaultAttribute is the attribute of an error that holds its [IcebergFault].
const IcebergFaultAttribute = "iceberg_error"

// The faults.
const (
	IcebergBadRequest     IcebergFault = "BadRequestException"
	IcebergForbidden      IcebergFault = "ForbiddenException"
	IcebergNoNamespace    IcebergFault = "NoSuchNamespaceException"
	IcebergNoTable        IcebergFault = "NoSuchTableException"
	IcebergExists         IcebergFault = "AlreadyExistsException"
	IcebergNotEmpty       IcebergFault = "NamespaceNotEmptyException"
	IcebergCommitFailed   IcebergFault = "CommitFailedException"
	IcebergUnprocessable  IcebergFault = "UnprocessableEntityException"
	IcebergCommitUnknown  IcebergFault = "CommitStateUnknownException"
	IcebergServiceFailure IcebergFault = "ServiceFailureException"
	IcebergUnavailable    IcebergFault = "ServiceUnavailableException"
	IcebergUnsupported    IcebergFault = "UnsupportedOperationException"
)

func init() {
	declare[ReadIcebergCatalog](Info{Name: "read_iceberg_catalog", Extra: true})
	declare[ChangeIcebergCatalog](Info{Name: "change_iceberg_catalog", Volatile: true, Extra: true})
}
