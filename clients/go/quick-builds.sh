# For the checks, which compile Go's library and gRPC afresh: with no inlining and less garbage
# collection, that takes a third less time. Scripts share built packages only with the same flags.
export GOGC=400 GOFLAGS="-gcflags=all=-l ${GOFLAGS:-}"
