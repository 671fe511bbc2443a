import json


def program_of(size, variant=0):
    """A Program body of about that many bytes of JSON, made of ordinary resources."""

    def resource(number):
        properties = {
            "bucket": f"assets-{variant}-{number}",
            "versioning": {"enabled": True},
            "lifecycleRules": [{"prefix": "logs/", "expiration": {"days": 30 + number % 60}}],
            "tags": {"team": "platform", "commit": f"{number * 7919 + variant:07d}e8"},
        }
        return {"type": "aws:s3:Bucket", "properties": properties, "options": {"protect": True}}

    each = len(json.dumps({"bucket-0": resource(0)}, separators=(",", ":")))
    return {"resources": {f"bucket-{n}": resource(n) for n in range(round(size / each))}}
