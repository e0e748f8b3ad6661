"""Calls a plugin with Pulumi's own gRPC client: `client.py PLUGIN CALLS`.

CALLS is a JSON list of method names, each with its request. Prints the list of replies.
"""

import json
import subprocess
import sys

import grpc
from google.protobuf import json_format, message_factory
from pulumi.runtime.proto import provider_pb2, provider_pb2_grpc


def main(plugin: str, calls: str) -> None:
    methods = provider_pb2.DESCRIPTOR.services_by_name["ResourceProvider"].methods_by_name
    with subprocess.Popen([plugin], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            channel = grpc.insecure_channel(f"127.0.0.1:{process.stdout.readline().strip()}")
            client = provider_pb2_grpc.ResourceProviderStub(channel)
            replies = []
            for name, fields in json.loads(calls):
                request = message_factory.GetMessageClass(methods[name].input_type)()
                reply = getattr(client, name)(json_format.ParseDict(fields, request))
                replies.append(json_format.MessageToDict(reply))
            print(json.dumps(replies))
        finally:
            process.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
