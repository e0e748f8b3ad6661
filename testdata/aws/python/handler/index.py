def handler(event, _context):
    return {"received": event}
