"""Every resource of the official pulumi-random SDK."""

import pulumi
import pulumi_random as random

pet = random.RandomPet("pet", length=3, separator="_")
server = random.RandomId("server", byte_length=4, prefix="web-", keepers={"pet_name": pet.id})
port = random.RandomInteger("port", min=8000, max=8999)
zones = random.RandomShuffle("zones", inputs=["a", "b", "c"], result_count=2)
suffix = random.RandomString("suffix", length=6, special=False, upper=False)
password = random.RandomPassword("password", length=20, min_numeric=2)
salt = random.RandomBytes("salt", length=16)
uuid = random.RandomUuid("uuid")
uuid4 = random.RandomUuid4("uuid4")
uuid7 = random.RandomUuid7("uuid7")

pulumi.export("pet", pet.id)
pulumi.export("server", server.hex)
pulumi.export("address", port.result.apply(lambda number: f"localhost:{number}"))
pulumi.export("zones", zones.results)
pulumi.export("suffix", suffix.result)
pulumi.export("password", password.result)
pulumi.export("salt", salt.hex)
pulumi.export("uuids", [uuid.result, uuid4.result, uuid7.result])
