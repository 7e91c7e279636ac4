"""Writes a few sound inputs for each fuzz target, as FOLDER/TARGET/seed-N."""

import io
import json
import re
import struct
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
import onnx
from PIL import Image, PngImagePlugin

import espdl_networks
import test_onnx_cases
import test_operators
import tflite_networks

ROOT = Path(__file__).parents[2]
NOISE = np.random.default_rng(0).integers(0, 256, (72, 80, 3), np.uint8)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def bmp_file(header, table, pixels):
    """`table` holds the colour masks or the palette."""
    offset = 14 + len(header) + len(table)
    return b"BM" + struct.pack("<III", offset + len(pixels), 0, offset) + header + table + pixels


def bmp():
    def header(bits, method, size=40, height=3, colours=0):
        return struct.pack("<IiiHHI12xI4x", size, 5, height, 1, bits, method, colours)

    image = Image.fromarray(NOISE[:3, :5])
    yield from (saved(image.convert(mode), "BMP") for mode in ("1", "P", "RGB", "RGBA"))
    noise = NOISE.tobytes()[:60]
    yield bmp_file(struct.pack("<IHHHH", 12, 5, 3, 1, 4), noise[:48], noise[:12])  # OS/2 1.x.
    yield bmp_file(header(16, 0, height=-3), b"", noise[:36])

    # A run, the end of a row, literal pixels, a jump, a run, and the end of the picture.
    for bits, method, literal in ((8, 1, b"\0\3\1\2\3\0"), (4, 2, b"\0\3\x12\x30")):
        codes = b"\5\1\0\0" + literal + b"\0\2\1\1\1\2\0\1"
        yield from (bmp_file(header(bits, method, height=h, colours=4), noise[:16], codes) for h in (3, -3))

    yield bmp_file(header(16, 3), struct.pack("<3I", 0xF800, 0x7E0, 0x1F), noise[:36])
    for bits, masks in ((16, (0xF00, 0xF0, 0xF, 0xF000)), (32, (0xFF0000, 0xFF00, 0xFF, 0xFF000000))):
        # The alpha mask follows the oldest header, and is part of the later ones.
        for method, size in ((6, 40), (3, 56), (3, 124)):
            yield bmp_file(
                header(bits, method, size), struct.pack("<4I", *masks).ljust(size - 40, b"\0"), noise
            )


def pnm():
    yield from (saved(Image.fromarray(NOISE[:3, :9]).convert(mode), "PPM") for mode in ("1", "L", "RGB"))
    yield from (b"P1 2 2\n01 1 0", b"P2 #\n2 1 999 5 7", b"P3 1 1 7 1 2 3", b"P5 1 2 65535\nabcd")


def jpeg():
    image = Image.fromarray(NOISE[::8, ::8]).resize((72, 65))
    for options in ({}, {"optimize": True, "subsampling": 0}, {"restart_marker_blocks": 3}, {"quality": 95}):
        yield from (saved(image.convert(mode), "JPEG", **{"quality": 20} | options) for mode in ("L", "RGB"))


def y4m():
    for colour, size in {"420jpeg": 12, "422p10": 32, "444": 24, "411": 12, "mono": 8, "mono16": 16}.items():
        header = f"YUV4MPEG2 W4 H2 F25:1 Ip A1:1 C{colour} XCOLORRANGE=FULL\n"
        yield header.encode() + 2 * (b"FRAME\n" + bytes(size))


def form():
    yield b"\napi_key=a%2Fb&userid=Ada+King&empty="
    yield (
        b'multipart/form-data; boundary="b"; charset=utf-8\n'
        b"--b\r\nContent-Disposition: form-data; name=a\r\n\r\n1"
        b'\r\n--b\r\ncontent-disposition: form-data;name="image";filename="a;b.jpg"\r\n'
        b"X: y\r\n\r\nbytes\r\n--b--"
    )


def picasa():
    yield b"[Contacts2]\r\n1a=Ada;;\r\n[a.jpg]\r\nfaces=rect64(4ccc4000b333c000),1a;rect64(10001000),ff\r\n"


def plan():
    example = re.search(r"```json\n(.*?)```", (ROOT / "docs/redaction.md").read_text(), re.DOTALL)[1]
    yield example.encode()
    photos = b'"photos":[{"name":"a","sha256":"","width":0,"height":0}]'
    yield b'{"format":"mien-plan","version":1,%s,"tracks":[]}' % photos


def vcard():
    source = (ROOT / "src/media/vcard/vcard_test.cc").read_text()
    book = re.search(r'kAddressBook = R"\((.*?)\)";', source, re.DOTALL)[1]
    yield from (card.encode() for card in re.findall("(?is)BEGIN:.*?END:VCARD", book))
    agent = "BEGIN:VCARD\r\nAGENT:\r\nBEGIN:VCARD\r\nEND:VCARD\r\nN:이;순신\r\nPHOTO:a.jpg\r\nEND:VCARD"
    yield from (2 * agent.encode(encoding) for encoding in ("utf-8-sig", "utf-16"))
    yield b"BEGIN:VCARD\nORG;CHARSET=SHIFT_JIS:\x94\x5c;a\nNICKNAME;BASE64:QWRh\nEND:VCARD"


def xmp():
    area = '<m:Area a:x="0.2" a:y="0.2" a:w="0.2" a:h="0.2" a:unit="normalized"/>'
    short = f'<r:li><r:Description m:Name="Ada" m:Type="Face">{area}</r:Description></r:li>'
    long = (
        '<r:li r:parseType="Resource"><m:Name><r:Alt><r:li>Bo</r:li></r:Alt></m:Name><m:Area><a:x>9</a:x>'
        "<a:y><r:value>9</r:value></a:y><a:w>4</a:w><a:h><![CDATA[4]]></a:h>"
        "<a:unit>pixel</a:unit></m:Area></r:li>"
    )
    size = (
        '<m:AppliedToDimensions xmlns:d="http://ns.adobe.com/xap/1.0/sType/Dimensions#" d:w="20" d:h="10"/>'
    )
    working_group = (
        '<m:Regions xmlns:m="http://www.metadataworkinggroup.com/schemas/regions/" '
        f'xmlns:a="http://ns.adobe.com/xmp/sType/Area#">{size}'
        "<m:RegionList><r:Bag>{}</r:Bag></m:RegionList></m:Regions>"
    )
    space = "http://ns.microsoft.com/photo/1.2/"
    microsoft = (
        f'<RegionInfo xmlns="{space}" xmlns:i="{space}t/RegionInfo#" xmlns:p="{space}t/Region#">'
        '<i:Regions><r:Seq><r:li p:PersonDisplayName="Ada" p:Rectangle="0.1, 0.1, 0.2, 0.2"/></r:Seq>'
        "</i:Regions></RegionInfo>"
    )
    lists = [working_group.format(items) for items in (short, f"{long}\n<r:li>{area}</r:li>{short}")]
    for properties in (*lists, microsoft, lists[0] + microsoft, ""):
        yield (
            '<?xpacket?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
            '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
            f'<r:Description r:about="">{properties}</r:Description></r:RDF></x:xmpmeta>'
        ).encode()


def heif(packet):
    def box(kind, body):
        return struct.pack(">I", len(body) + 8) + kind + body

    types = box(b"infe", b"\2\0\0\0\0\1\0\0hvc1\0")
    types += box(b"infe", b"\2\0\0\0\0\2\0\0mime\0application/rdf+xml\0deflate\0")
    properties = box(b"ipco", box(b"irot", b"\1") + box(b"imir", b"\0") + box(b"ispe", bytes(12)))
    parts = {
        b"pitm": bytes(5) + b"\1",
        b"iinf": bytes(5) + b"\2" + types,
        b"iref": bytes(4) + box(b"cdsc", b"\0\2\0\1\0\1"),
        b"iprp": properties + box(b"ipma", bytes(7) + b"\1\0\1\3\1\2\3"),
        b"iloc": b"\1\0\0\0\x44\0\0\1\0\2\0\1\0\0\0\1" + struct.pack(">Q", len(packet)),
        b"idat": packet,
    }
    return box(b"ftyp", b"heic\0\0\0\0mif1") + box(
        b"meta", bytes(4) + b"".join(box(*each) for each in parts.items())
    )


def metadata():
    packet, image, exif = next(xmp()), Image.new("L", (1, 1)), Image.Exif()
    exif[274] = 6
    segments = (
        exif.tobytes(),
        b"http://ns.adobe.com/xap/1.0/\0HasExtendedXMP=" + 32 * b"D",
        b"http://ns.adobe.com/xmp/extension/\0" + 32 * b"D" + struct.pack(">II", len(packet), 0) + packet,
    )
    yield b"\xff\xd8%b\xff\xda" % b"".join(
        struct.pack(">HH", 0xFFE1, len(each) + 2) + each for each in segments
    )
    for packed in (False, True):
        own, raw = PngImagePlugin.PngInfo(), PngImagePlugin.PngInfo()
        own.add_itxt("XML:com.adobe.xmp", packet, zip=packed)
        raw.add_text("Raw profile type xmp", f"\nxmp\n1\n{packet.hex()}", zip=packed)
        yield from (saved(image, "PNG", pnginfo=info, exif=exif) for info in (own, raw))
    yield saved(image, "WEBP", xmp=packet, exif=exif)
    yield from (saved(image, "TIFF", tiffinfo={274: 6, 700: packet}, big_tiff=big) for big in (False, True))
    yield saved(image, "GIF")[:-1] + b"!\xff\x0bXMP DataXMP" + packet + b"\1\xff\xfe"
    yield heif(zlib.compress(packet))


def lists():
    for text in (
        '# a\npath,label\na_1.jpg,"Ada ""A"", L"\n',
        "sep=;\r\nName;File\r\nAda;p\\a_1.jpg\r\n",
        "a_b\tA",
    ):
        yield from (text.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16"))


def npy():
    for kind in ("<f2", "<f4", ">f4", "<f8", "i1", ">i2", "<i8", "u1", "<u8"):
        for order, version in (("C", (1, 0)), ("F", (2, 0))):
            file = io.BytesIO()
            np.lib.format.write_array(file, NOISE[:2, :2].astype(kind, order), version)
            yield file.getvalue()


def cascade():
    haar = "<rects><_>2 1 2 2 -1.</_><_>2 1 1 1 4.</_></rects><tilted>1</tilted>"
    for kind, feature, nodes in (
        ("HAAR", haar, "1 0 0 0.5 -1 -2 0 1e-3"),
        ("LBP", "<rect>0 0 2 1</rect>", "0 -1 0 -5 4 3 2 1 0 -1 7"),
    ):
        tree = f"<_><internalNodes>{nodes}</internalNodes><leafValues>1 -1 0.5</leafValues></_>"
        stage = f"<_><stageThreshold>-1</stageThreshold><weakClassifiers>{tree}</weakClassifiers></_>"
        yield (
            f"<opencv_storage><c><featureType>{kind}</featureType><width>6</width><height>7</height>"
            f"<stages>{2 * stage}</stages><features><_>{feature}</_></features></c></opencv_storage>"
        ).encode()


def safetensors(metadata, shapes):
    header, size = {"__metadata__": dict(pair.split("=") for pair in metadata.split())}, 0
    for name, shape in shapes.items():
        start, size = size, size + 4 * int(np.prod(shape))
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [start, size]}
    text = json.dumps(header, separators=(",", ":")).encode() + b"\n"
    return struct.pack("<Q", len(text)) + text + bytes(size)


def models():
    both = "version=1 width=2 height=1 detector=%25"
    yield safetensors(
        f"format=mien-embedder {both} method=eigenfaces metric=l2 gain=1 threshold=0.5 threshold_rise=0",
        {"mean": [1, 2], "basis": [1, 1, 2], "eigenvalues": [1], "eyes": [2, 2]},
    )
    yield safetensors(
        f"format=mien-classifier {both} input=face plain=0 embedder= embedder_fingerprint= layers=2 label0=a",
        {
            "mean": [2],
            "layer0.weight": [1, 2],
            "layer0.bias": [1],
            "layer1.weight": [1, 1],
            "layer1.bias": [1],
        },
    )


def pruned(network, output):
    """Only what one output needs."""
    graph, needed, nodes = network.graph, {output.name}, []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(node.input)
            nodes.insert(0, node)
    weights = [weight for weight in graph.initializer if weight.name in needed]
    part = onnx.helper.make_graph(nodes, "", graph.input, [output], weights)
    return onnx.helper.make_model(part, opset_imports=network.opset_import).SerializeToString()


def networks():
    """Those of the accuracy tests."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "net.onnx")
        for recipe in [*test_operators.RECIPES, test_operators.old_opset]:
            net = test_operators.Net()
            net.save(path, ["N", 3, 14, 11], recipe(net), test_operators.OPSETS.get(recipe, 14))
            network = onnx.load(path)
            yield network.SerializeToString()
            yield from (pruned(network, output) for output in network.graph.output)
        external = onnx.TensorProto(
            name="w", dims=[2, 3], data_type=onnx.TensorProto.FLOAT16, data_location="EXTERNAL"
        )
        for key, value in {"location": "a", "offset": "4", "length": "12"}.items():
            external.external_data.add(key=key, value=value)
        net = test_operators.Net()
        net.constants.append(external)
        net.save(path, ["N", 2], [net.MatMul("x", "w")], 14)
        yield path.read_bytes()
        for case in test_onnx_cases.cases_of_supported_operators():
            for all_constant in (False, True) if case.model.graph.input else (True,):
                test_onnx_cases.save_with_one_input(case, Path(folder), all_constant)
                yield next(Path(folder).glob("*.onnx")).read_bytes()


def espdl():
    for kind, magic in ("int8", b"EDL2"), ("int16", b"EDL1"):
        net = espdl_networks.Twins()
        yield net.file([own for own, _ in espdl_networks.mixed_layers(net, kind)], magic)
        net = espdl_networks.Twins()
        yield net.file([net.conv(("x", "x"), (17, 3, 1, 2), kind)[0]], magic)


def tflite():
    yield from map(tflite_networks.file_of, tflite_networks.RECIPES)


TARGETS = {
    "bmp": bmp,
    "cascade": cascade,
    "espdl": espdl,
    "form": form,
    "jpeg": jpeg,
    "list": lists,
    "metadata": metadata,
    "npy": npy,
    "onnx": networks,
    "picasa": picasa,
    "plan": plan,
    "pnm": pnm,
    "safetensors": models,
    "tflite": tflite,
    "vcard": vcard,
    "xmp": xmp,
    "y4m": y4m,
}
LARGEST = 16_384

if __name__ == "__main__":
    for target, seeds in TARGETS.items():
        corpus = Path(sys.argv[1], target)
        corpus.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds()):
            if len(seed) <= LARGEST:
                (corpus / f"seed-{number}").write_bytes(seed)
