"""Which forms only search. One that may do anything else is never submitted.

A form is refused on any sign that it acts. Since no list knows every language, it is also refused
if its button says something unknown and nothing else shows that it is a search.
"""

import re
from collections.abc import Callable
from urllib.parse import unquote, urlsplit

from crawler.deepweb.markup import Control, Markup, words_in


def _any_of(words: str, unspaced: str = "") -> Callable[[str], re.Match[str] | None]:
    """`_` in a word is an optional space, and `*` any letters."""
    spaced = "|".join(words.split()).replace("_", " ?").replace("*", r"\w*")
    return re.compile("|".join([rf"\b(?:{spaced})\b", *unspaced.split()])).search


_PURPOSES = (
    "subscri* unsubscri* newsletter* sign_up sign_in sign_out log_in log_out log_on log_off "
    "contact contact_us feedback cart basket check_out_now checkout payment donat* vote voting "
    "poll upload delete add_to_* wish_list opt_out opt_in "
    "abonn* désabonn* abbestell* anmeld* abmeld* kontakt warenkorb lösch* abstimm* bezahl* "
    "contacter contactez panier supprim* voter payer paiement connexion inscri* "
    "suscri* contacto contato carrito carrinho eliminar borrar excluir votar pagar assinar "
    "iscriv* contatt* carrello elimina vota winkelwagen verwijder* inschrijv* aanmeld* koszyk* "
    "подпис* отпис* корзин* удал* голосов* проголос* оплат* войти вход"
)
_UNSPACED_PURPOSES = (
    "订阅 訂閱 退订 登录 登入 登錄 注册 註冊 注销 联系我们 聯絡我們 留言 反馈 购物车 購物車 "
    "结算 投票 删除 刪除 上传 捐款 支付 付款 "
    "購読 ログイン 問い合わせ カート 削除 구독 로그인 장바구니 삭제 투표"
)
_NAMES_A_PURPOSE = _any_of(_PURPOSES, _UNSPACED_PURPOSES)
_NAMES_AN_ACT = _any_of(
    "add remove del destroy erase buy purchase pay send save create edit register join enrol* "
    "cancel confirm approve reject reset rate like follow unfollow bid reserve transfer invite "
    "reply comment publish enable disable activate deactivate restart reboot shut_down rsvp "
    "senden kaufen bestellen buchen speichern hinzufügen entfernen registrieren envoyer acheter "
    "ajouter commander réserver enregistrer comprar añadir agregar adicionar reservar guardar "
    "invia acquista aggiungi prenota kopen verzend* kup usuń wyślij купить заказать добавить "
    "отправить",
    "购买 購買 下单 订购 预订 预约 报名 加入 添加 收藏 发送 发表 保存 取消 点赞 "
    "購入 送信 予約 구매",
)
# These are nouns too, as in "Find a book".
_STARTS_WITH_AN_ACT = re.compile(
    r"(?:book|order|place|post|report|request|sign|share|check out|apply (?:now|for)|notify)\b"
    r"(?! search| finder| by)"
).match
_IS_PERSONAL = _any_of(
    "password passwd pwd passcode passwort kennwort contraseña senha пароль mot_de_passe otp "
    "e_mail* mail courriel correo card_number card_no cc_num* cc_exp* credit_card cvv cvc iban "
    "qty quantity your_name your_message your_phone",
    "密码 密碼 邮箱 郵箱 卡号 验证码 パスワード メールアドレス 비밀번호 이메일",
)
_IS_A_MESSAGE = _any_of("message msg comment nachricht mensaje pass pin phone tel")
_NAMES_A_SEARCH = _any_of(
    "*search* find* query filter* look_up browse results show list view display refine explore "
    "timetable* schedule* catalog* *suche* finden anzeigen recherch* chercher trouver filtr* "
    "afficher busca* búsqueda busqueda consulta* pesquis* procurar cerca ricerca zoek* sök* søk* "
    "søg* hae haku szukaj wyszuk* hled* keres* ara arama cari поиск найти искать показать بحث",
    "搜 查询 查詢 查找 检索 檢索 筛选 篩選 検索 검색 ค้นหา",
)
_IS_NEUTRAL = re.compile(r"|go|ok|submit|apply|update|los|提交|确定|確定").fullmatch
_QUERY_NAMES = frozenset("q s query keyword keywords kw wd term terms".split())
_COMMAND_NAMES = frozenset("action act do op cmd command task mode method func route".split())
_NEVER = frozenset("password file email tel textarea".split())


def only_searches(markup: Markup, action: str) -> bool:
    if markup.get("method").strip().lower() not in ("", "get"):
        return False
    if any(map(_is_unsafe, markup.controls)):
        return False
    # A button of type "button" is run by a script, but still says what the form is for.
    button = markup.button or next((c for c in markup.controls if c.type == "button"), None)
    label = words_in(button.label) if button else ""
    pressed = words_in(button.name, button.get("value")) if button else ""
    parts = urlsplit(action)
    steps = [words_in(step) for step in unquote(parts.path).split("/") if step]
    # In /contact/search only the end says what is done; in /vote/12/up any step may.
    steps = steps[-1:] if steps and _NAMES_A_SEARCH(steps[-1]) else steps
    deeds = " ".join([label, pressed, *steps, words_in(parts.query)])
    names = (markup.get(name) for name in ("id", "name", "class", "role", "aria-label"))
    about = words_in(*names, markup.heading)
    if _NAMES_A_PURPOSE(f"{deeds} {about}") or _NAMES_AN_ACT(deeds) or _STARTS_WITH_AN_ACT(label):
        return False
    return bool(
        _NAMES_A_SEARCH(f"{deeds} {about}")
        or any(map(_is_search_box, markup.controls))
        or (_IS_NEUTRAL(label) and not _is_ballot(markup))
    )


def _is_unsafe(control: Control) -> bool:
    name = words_in(control.name)
    if control.type in _NEVER or re.search("cc-|password|email", control.get("autocomplete")):
        return True
    if name in _COMMAND_NAMES:
        command = words_in(control.get("value"), *control.options)
        return bool(_NAMES_A_PURPOSE(command) or _NAMES_AN_ACT(command))
    if control.type == "hidden":
        is_order = _NAMES_AN_ACT(name) and " " not in name
        return bool(_NAMES_A_PURPOSE(name) or _IS_PERSONAL(name) or is_order)
    if _is_search_box(control) or control.type in ("submit", "image", "button", "reset"):
        return False
    is_box = control.type == "text" and (
        _IS_A_MESSAGE(name) or _IS_PERSONAL(words_in(control.label))
    )
    return bool(_IS_PERSONAL(name) or _NAMES_A_PURPOSE(name) or is_box)


def _is_search_box(control: Control) -> bool:
    if control.type != "text":
        return control.type == "search"
    named = _NAMES_A_SEARCH(words_in(control.name, control.label))
    return control.name.lower() in _QUERY_NAMES or bool(named)


def _is_ballot(markup: Markup) -> bool:
    """One question to tick, with no word of searching, is as likely a poll as a filter."""
    asked = [c for c in markup.controls if c.name and c.type not in ("hidden", "submit", "image")]
    return len({c.name for c in asked}) == 1 and asked[0].type in ("radio", "checkbox")
