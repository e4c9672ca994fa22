from kit.examples import Example

STARS = '<View><Text name="text" value="$text"/><Rating name="stars" toName="text" maxRating="7"/></View>'
PRICE = '<View><Text name="text" value="$text"/><Number name="price" toName="text" min="-50" step="0.5"/></View>'


def data(number):
    return {"text": f"review {number}"}


def stars(count):
    return [{"from_name": "stars", "to_name": "text", "type": "rating", "value": {"rating": count}}]


def price(amount):
    return [{"from_name": "price", "to_name": "text", "type": "number", "value": {"number": amount}}]


EXAMPLES = {
    "stars": Example(STARS, data, [stars(count) for count in (1, 4, 7)]),
    "numbers": Example(PRICE, data, [price(amount) for amount in (-20.5, 0, 30)]),
}
