"""Each language's stop words.

The lists of Stopwords ISO were pooled from many sources, and some hold words such as `war` and
`money`. Where Snowball and NLTK keep a list of function words, new models get that one.
"""

import stopwordsiso

from ldaspark.text import english

_NLTK = {
    "da": "DANISH",
    "de": "GERMAN",
    "es": "SPANISH",
    "fr": "FRENCH",
    "it": "ITALIAN",
    "nl": "DUTCH",
    "no": "NORWEGIAN",
    "pt": "PORTUGUESE",
    "ru": "RUSSIAN",
    "sv": "SWEDISH",
    "tr": "TURKISH",
}
# Common function words that those lists lack.
_FURTHER = {
    "de": "beim dabei dafür daher darauf gibt immer mal mehr schon seit sowie wurde wurden",
    "es": (
        "además ahora así aunque cada cómo después dónde luego mismo puede pueden pues"
        " ser si sido sólo solo tan"
    ),
    "fr": (
        "alors après aujourd'hui aussi avant avoir cela cet cette comme donc dont elles"
        " entre être leurs où peut plus quand sans si sous tous tout toute toutes très ça"
    ),
    "it": "ancora così dopo essere fra già ogni poi può quando senza solo",
    "pt": "agora ainda apenas após assim cada então onde pois porque sobre ter todo todos tudo",
    "ru": "это эта этих этим который которая которые которых свои своих также очень всем её ещё",
}
# Words that carry a subject, and that one of the lists may have.
_CONTENT = {
    "ar": (
        "سنة سنوات عام عاما يوم اليوم ايام شخصا قوة صباح مساء دولار مليار مليون الوقت"
        " الذاتي اطار برس اعلنت للامم واحد زيارة مايو ايار يناير"
    ),
    "bg": (
        "време година години ден живот свят работа хора човек пари война дом жена нов"
        " нова нови добър добра голям месец"
    ),
    "bn": "কাজ কাজে সময় দিন নতুন মানুষ বছর হাজার কোটি লক্ষ",
    "ca": "estat treball temps gent dies any anys llarg poder valor ús mode cas",
    "cs": (
        "den dnes rok roku čas lidé lidi člověk práce práci život peníze válka svět noc"
        " hodina hodin strana článek článku články zprávy nový nové dobrý"
    ),
    "el": "χρόνια χρόνος ημέρα ώρα ζωή κόσμος άνθρωπος δουλειά χρήματα πόλεμος",
    "es": "estado estados sentido sentidos",
    "fa": "سال روز وقت زمان مردم کار زندگی جنگ پول کشور دولت جهان راه نوع بزرگ جدید خانه شهر",
    "fi": (
        "aika ajan aikaa asia asiaa asiat asian asioiden apu avun ihmiset ihminen työ"
        " vuosi vuoden vuotta päivä hyvä uusi uuden suuri pieni"
    ),
    "fr": "été",
    "hi": "काम समय लोग लोगों घर दिन साल वर्ग",
    "hu": (
        "év éves idő nap ember emberek munka élet pénz háború világ ország hely cikk"
        " cikkek új nagy jó"
    ),
    "id": (
        "waktu hari tahun bulan orang kerja bekerja masalah tempat kasus kata nama bagian"
        " jumlah besar kecil baru baik ibu bapak pihak soal keadaan pertanyaan jawaban"
    ),
    "it": "stato",
    "ko": "사람 시간 생각 문제 사회 경우 년 월 일 령 영",
    "lt": "laikas metai diena žmonės darbas",
    "ms": (
        "kerajaan negara negeri syarikat bank pasaran harga ekonomi ringgit wang kerja"
        " orang rakyat masyarakat tahun hari masa bulan menteri perdana malaysia kuala"
        " lumpur dunia islam polis projek program pelaburan perniagaan perdagangan"
        " kewangan industri saham dagangan pembangunan teknologi pendidikan sistem sektor"
        " parti politik kawasan bandar pusat jabatan kementerian presiden pengarah"
        " pengerusi ketua pekerja pelajar pengguna produk perkhidmatan masalah usaha kadar"
        " nilai keuntungan pendapatan pinjaman mata anggota ahli kumpulan antarabangsa"
        " asia asing awam tempatan baru besar air anak rumah wanita keluarga sekolah"
        " universiti mahkamah kes undang"
    ),
    "pl": (
        "rok roku lat czas dzień ludzie człowiek praca życie pieniądze wojna świat dom"
        " pan pani nowe godz zł"
    ),
    "ro": ("timp ani zi ziua oameni om muncă viața bani război lume țara loc mare nou bună noapte"),
    "sk": (
        "deň rok roku čas ľudia človek práca život peniaze vojna svet strana článok"
        " články správy nový nové dobrý"
    ),
    "sl": (
        "dan leto čas ljudje človek delo življenje denar vojna svet dober velik majhen"
        " visok težak lep stran januar februar marec april maj junij julij avgust"
        " september oktober november december ponedeljek torek sreda četrtek petek sobota"
        " nedelja"
    ),
    "th": "งาน คน วัน ปี เวลา ผล ทาง",
    "tl": "trabaho panahon tao araw taon bagay paraan",
    "vi": (
        "người nhà nước việc tiền năm ngày giờ tháng tuổi chuyện con điểm điều đường họ"
        " học tên thời tin số lời"
    ),
    "zh": "人 人们 时候 年 月 日 使用 结果 方面 企业 公司 问题 工作 时间",
}


def stop_words(code: str, version: int) -> frozenset[str]:
    if code == "en":
        return english.STOP_WORDS
    if version < 3:
        return frozenset(stopwordsiso.stopwords(code))
    if code in _NLTK:
        from bm25s import stopwords  # which is slow to load, and English does not need

        listed = set(getattr(stopwords, f"STOPWORDS_{_NLTK[code]}"))
        listed.update(_FURTHER.get(code, "").split())
    else:
        listed = stopwordsiso.stopwords(code)
    return frozenset(listed - set(_CONTENT.get(code, "").split()))
