// The server's error reasons, as Go errors.

package backnine

import (
	"cmp"
	"errors"
	"strings"

	"backnine.example/backnine/gen/pb"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const reasonPrefix = "ERROR_REASON_"

// Reason is why a call failed. Test for one with errors.Is(err, ErrIllegalMove).
type Reason pb.ErrorReason

// The reasons, each described at [pb.ErrorReason].
const (
	ErrInvalidRequest  = Reason(pb.ErrorReason_ERROR_REASON_INVALID_REQUEST)
	ErrInvalidRules    = Reason(pb.ErrorReason_ERROR_REASON_INVALID_RULES)
	ErrInvalidHand     = Reason(pb.ErrorReason_ERROR_REASON_INVALID_HAND)
	ErrInvalidMove     = Reason(pb.ErrorReason_ERROR_REASON_INVALID_MOVE)
	ErrInvalidLog      = Reason(pb.ErrorReason_ERROR_REASON_INVALID_LOG)
	ErrRequestIDReused = Reason(pb.ErrorReason_ERROR_REASON_REQUEST_ID_REUSED)
	ErrIllegalMove     = Reason(pb.ErrorReason_ERROR_REASON_ILLEGAL_MOVE)
	ErrMatchOver       = Reason(pb.ErrorReason_ERROR_REASON_MATCH_OVER)
	ErrMatchRunning    = Reason(pb.ErrorReason_ERROR_REASON_MATCH_RUNNING)
	ErrMatchWaiting    = Reason(pb.ErrorReason_ERROR_REASON_MATCH_WAITING)
	ErrSeatTaken       = Reason(pb.ErrorReason_ERROR_REASON_SEAT_TAKEN)
	ErrNotPractice     = Reason(pb.ErrorReason_ERROR_REASON_NOT_PRACTICE)
	ErrStaleDecision   = Reason(pb.ErrorReason_ERROR_REASON_STALE_DECISION)
	ErrStreamReplaced  = Reason(pb.ErrorReason_ERROR_REASON_STREAM_REPLACED)
	ErrGameNotFound    = Reason(pb.ErrorReason_ERROR_REASON_GAME_NOT_FOUND)
	ErrMatchNotFound   = Reason(pb.ErrorReason_ERROR_REASON_MATCH_NOT_FOUND)
	ErrBotNotFound     = Reason(pb.ErrorReason_ERROR_REASON_BOT_NOT_FOUND)
	ErrBadCredentials  = Reason(pb.ErrorReason_ERROR_REASON_BAD_CREDENTIALS)
	ErrNotAllowed      = Reason(pb.ErrorReason_ERROR_REASON_NOT_ALLOWED)
	ErrBotNameTaken    = Reason(pb.ErrorReason_ERROR_REASON_BOT_NAME_TAKEN)
	ErrLimitReached    = Reason(pb.ErrorReason_ERROR_REASON_LIMIT_REACHED)
	ErrRateLimited     = Reason(pb.ErrorReason_ERROR_REASON_RATE_LIMITED)
	ErrUnavailable     = Reason(pb.ErrorReason_ERROR_REASON_UNAVAILABLE)
	ErrMatchDamaged    = Reason(pb.ErrorReason_ERROR_REASON_MATCH_DAMAGED)
	ErrInternal        = Reason(pb.ErrorReason_ERROR_REASON_INTERNAL)
)

// Error gives the reason's name in the protocol, such as "ILLEGAL_MOVE".
func (r Reason) Error() string { return strings.TrimPrefix(pb.ErrorReason(r).String(), reasonPrefix) }

// Error is a failed call. A call that its context ends gives the context's error instead.
type Error struct {
	// Code is the gRPC status code.
	Code codes.Code
	// Reason is 0 if the server gave none, or one that this package does not know.
	Reason Reason
	// Message says what was wrong, for people.
	Message string

	// hasReason is also true for a reason that this package does not know.
	hasReason bool
	// retried says that an earlier attempt failed too, and may have taken effect.
	retried bool
}

func (e *Error) Error() string {
	if e.Reason == 0 {
		return "backnine: " + e.Message + " (" + e.Code.String() + ")"
	}
	return "backnine: " + e.Message + " (" + e.Reason.Error() + ")"
}

// Is matches the error's [Reason].
func (e *Error) Is(target error) bool { return e.Reason != 0 && target == e.Reason }

func newError(code codes.Code, reason Reason, message string) *Error {
	return &Error{Code: code, Reason: reason, Message: message, hasReason: true}
}

// failureError is the error that a call of its own would have had.
func failureError(failure *pb.CallFailure) *Error {
	err := &Error{Code: codes.Code(failure.Code), Message: cmp.Or(failure.Message, "the call failed"), hasReason: failure.Reason != 0}
	if _, known := pb.ErrorReason_name[int32(failure.Reason)]; known {
		err.Reason = Reason(failure.Reason)
	}
	return err
}

// denied says whether a call failed for want of the right token or key.
func denied(err error) bool {
	return errors.Is(err, ErrBadCredentials) || errors.Is(err, ErrNotAllowed)
}

// GRPCStatus makes status.Code(err) work.
func (e *Error) GRPCStatus() *status.Status { return status.New(e.Code, e.Message) }

// AsError reads the reason from the failure of a generated stub's stream. It
// gives nil for nil.
func AsError(err error) *Error {
	if failure, ok := errors.AsType[*Error](err); ok || err == nil {
		return failure
	}
	found := status.Convert(err)
	failure := &Error{Code: found.Code(), Message: cmp.Or(found.Message(), "the call failed")}
	for _, detail := range found.Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok && info.Domain == "backnine" {
			failure.hasReason = true
			failure.Reason = Reason(pb.ErrorReason_value[reasonPrefix+info.Reason])
		}
	}
	return failure
}
