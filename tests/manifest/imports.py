"""Imports each resource of pulumi-random that can be imported. None of pulumi-tls can."""

import pulumi
import pulumi_random as random


def known_as(resource_id: str) -> pulumi.ResourceOptions:
    return pulumi.ResourceOptions(import_=resource_id)


raw = random.RandomBytes("old-bytes", length=4, opts=known_as("AAECAw=="))
server = random.RandomId("old-id", byte_length=4, opts=known_as("p-9hUg"))
number = random.RandomInteger("old-integer", min=1, max=50, opts=known_as("15,1,50"))
password = random.RandomPassword("old-password", length=15, opts=known_as("Correct-Horse-9"))
text = random.RandomString("old-string", length=6, opts=known_as("abcdef"))
random.RandomUuid("old-uuid", opts=known_as("6b0f8e7c-3ea6-4523-88a2-5a70419ee954"))
random.RandomUuid4("old-uuid4", opts=known_as("1d4b7c52-90e3-4f6a-8b21-c3d5e7f90a14"))
random.RandomUuid7("old-uuid7", opts=known_as("01900000-0000-7000-8000-00000000002a"))

pulumi.export("imported", [raw.hex, server.hex, number.result, password.result, text.result])
