version: v2
clean: true
managed:
  enabled: true
  override:
    - file_option: go_package
      value: backnine.example/backnine/gen/pb
inputs:
  - directory: ../..
plugins:
  - local: [go, tool, -modfile=tools.mod, protoc-gen-go]
    out: gen
    opt: module=backnine.example/backnine/gen
  - local: [go, tool, -modfile=tools.mod, protoc-gen-go-grpc]
    out: gen
    opt: module=backnine.example/backnine/gen
