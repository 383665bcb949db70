package broker

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
)

// refusal is a Kafka error with words for the person behind the client. Nil means success.
type refusal struct {
	code    *kerr.Error
	message string
}

func refuse(code *kerr.Error, format string, args ...any) *refusal {
	// A message may quote the client's text, and a reply's strings hold 32 KiB.
	return &refusal{code, fmt.Sprintf("%.1000s", fmt.Sprintf(format, args...))}
}

// refuseWith passes on an error of kfake or of the disk.
func refuseWith(err error) *refusal {
	if err == nil {
		return nil
	}
	if code, ok := errors.AsType[*kerr.Error](err); ok {
		return refuse(code, "%s", code.Description)
	}
	return refuse(kerr.KafkaStorageError, "%v", err)
}

func (r *refusal) wire() (code int16, message *string) {
	if r == nil {
		return 0, nil
	}
	return r.code.Code, &r.message
}
