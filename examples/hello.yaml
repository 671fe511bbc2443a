# Creates two files on the local disk, with the sandbox's localfile provider. To deploy it
# without a Stack:
#   kubectl apply -f examples/hello.yaml
#   flumi agent deploy --program default/hello --stack dev --config directory=/tmp/hello
apiVersion: pulumi.com/v1
kind: Program
metadata:
  name: hello
program:
  config:
    directory:
      type: string
  variables:
    greeting: Hello
  resources:
    greeting-file:
      type: localfile:index:File
      properties:
        path: ${directory}/greeting.txt
        content: |
          ${greeting}, world!
    index-file:
      type: localfile:index:File
      properties:
        path: ${directory}/index.txt
        content: |
          The greeting is in ${greeting-file.path}
  outputs:
    path: ${greeting-file.path}
    size: ${greeting-file.size}
