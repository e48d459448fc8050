// Generated from labextension/src by make bundles. Do not edit.
var Ne=Symbol.for("jupyter-arraymem:host"),Be=globalThis;function ae(e){return Be[Ne]?.(e)}function re(e,t){let n=null,a=!1,r=!1,i=(p,d)=>{(d==="restarting"||d==="autorestarting"||d==="dead")&&(n=null,r=!0,t(d==="dead"?"dead":"restarted"))},o=(p,d)=>{let m=e.status==="dead"||r&&d==="connecting";r&&(r=d!=="connected"),(d==="connected"?a:!a&&!m)&&(a=!a,t(a?"lost":"found"))},l=(p,{header:d,parent_header:m})=>{let u="msg_type"in m?m.msg_type:null;if(d.msg_type==="comm_msg"||d.msg_type==="status"&&u){let g=n!==null&&n!==d.session;n=d.session,u==="shutdown_request"&&!r?t("ending"):g&&t("restarted")}},c=()=>t("dead");return e.statusChanged.connect(i),e.connectionStatusChanged.connect(o),e.iopubMessage.connect(l),e.disposed.connect(c),()=>{e.statusChanged.disconnect(i),e.connectionStatusChanged.disconnect(o),e.iopubMessage.disconnect(l),e.disposed.disconnect(c)}}var L=class extends Error{},B=class{constructor(t){this.send=t;this.waiting=new Map;this.prefix=Math.random().toString(36).slice(2);this.count=0}request(t,n){let a=`${this.prefix}-${++this.count}`;return new Promise((r,i)=>{this.send({...n,id:a,action:t}),this.waiting.set(a,{resolve:r,reject:i})})}receive(t){let{id:n,result:a,error:r}=t??{},i=typeof n=="string"?this.waiting.get(n):void 0;this.waiting.delete(n),typeof r=="string"?i?.reject(new Error(r)):i?.resolve(a)}abandonRequests(){this.waiting.forEach(t=>t.reject(new L)),this.waiting.clear()}};var _=class{constructor(t,n){this.refresh=t;this.leastWaitMs=n;this.previous=0;this.seconds=0;this.finishedAt=0}get notice(){return this.rest===0?null:`This heap is slow to walk (${this.seconds.toFixed(1)} s), so the report refreshes less often: every ${Math.ceil(this.rest)} s at most. \u21BB refreshes at once.`}record(t){this.seconds=t>1?t:Math.min(t,this.previous),this.previous=t,this.finishedAt=performance.now()}request(){this.cancel();let t=Math.max(this.finishedAt+this.rest*1e3-performance.now(),this.leastWaitMs);t>0?this.timer=setTimeout(this.refresh,t):this.refresh()}cancel(){clearTimeout(this.timer)}reset(){this.cancel(),this.previous=this.seconds=0}get rest(){return this.seconds>.5?this.seconds*10:0}};var ie="%pip install /path/to/the/clone",_e={"no document":"Open a notebook or a console to see its arrays.",none:"This document has no kernel. Select a Python kernel to see its arrays.",ending:"The kernel is restarting or shutting down.",dead:"The kernel has stopped. Restart it to see its arrays.",gone:"Its kernel has gone. Run the cell again for current figures.","not python":"This kernel is not Python. Switch to a Python kernel to see its arrays.","not installed":`This kernel cannot load jupyter-arraymem. Install it from a clone of its repository: ${ie}`,outdated:`This kernel's jupyter-arraymem is too old. Install it from a newer clone, then restart the kernel: ${ie}`,unloaded:"The extension was unloaded. To go on: %load_ext jupyter_arraymem"},Pe=["none","ending","dead","gone","unloaded"];function P(e=null){let{cells:t=[],places:n={},gauges:a=[]}=e??{};return{status:{kind:"old",now:null},page:e,cells:t,places:n,gauges:a,message:null}}function le(e,t){let n=e.message?.kind==="crash"?e.message:null;switch(t.kind){case"restarted":return{...P(),message:oe(e)??n};case"connecting":return{...e,status:{kind:"old",now:null},message:n};case"occupied":return e.status.now?e:{...e,status:{kind:"busy",now:null,seconds:null}};case"silence":return e.status.kind==="busy"?{...e,status:{...e.status,isSilent:!0}}:e;case"lost":return{...e,status:{kind:"connection lost",now:null},message:n};case"absent":{let{cause:a}=t,r=Pe.includes(a)?e:P(),i=a==="unloaded"?null:oe(e)??n;return{...r,status:{kind:"no kernel",now:null,cause:a},message:i}}case"news":return se(e,t.news);case"page":{let{page:a}=t,r=e.message?.kind==="failure"?null:e.message,i=a.moment.running&&e.gauges.length?void 0:a.gauges,{moment:o,cells:l,places:c}=a;return se({...e,page:a,message:r,places:c},{moment:o,cells:l,gauges:i})}case"message":{let{status:a}=e,r=t.message?.kind==="failure"&&a.kind==="live";return{...e,status:r?{kind:"old",now:a.now}:a,message:t.message}}}}function se(e,{moment:t,seconds:n,gauges:a,cells:r,places:i}){let{status:o,page:l,message:c}=e,p=o.now?.revision===t.revision&&o.now.running===t.running,d=p&&o.kind==="busy"&&n===void 0?o:null;return{status:t.running?{...d,kind:"busy",now:t,seconds:n??d?.seconds??null}:{kind:l?.moment.revision===t.revision?"live":"old",now:t},page:l,cells:r??e.cells,places:{...e.places,...i},gauges:a??e.gauges,message:p||!(o.now||t.running)?c:null}}function oe({status:e,gauges:t}){if(e.kind!=="busy"||e.seconds===null)return null;let n=e.now?.cell?`cell ${e.now.cell}`:"a cell",a=t.map(({label:r,size:i,limit_size:o,course:l})=>`${r} ${i}${o&&` of ${o}`} (${l})`);return{kind:"crash",text:`The kernel ended in ${n}. Last seen: ${a.join("; ")}.`}}function x({status:e}){return e.now!==null}function R(e){return x(e)&&e.status.kind!=="busy"}function j({cell:e,time:t}){let n=new Date(t*1e3),a=n.toDateString()===new Date().toDateString(),r=n.toLocaleString([],{timeStyle:"short",dateStyle:a?void 0:"medium"});return e===null?r:`cell ${e}, ${r}`}function ce({status:e,page:t}){let n=t?`As of ${j(t.moment)}.`:"";switch(e.kind){case"live":return t?.summary??"";case"busy":return t?`A cell is running. The rows are as of ${j(t.moment)}.`:"A cell is running. The rows come when the kernel is idle.";case"old":return!e.now||!t?`${n} Waiting for the kernel\u2026`.trim():e.now.revision===t.moment.revision?n:`${n} The kernel has moved on.`;case"no kernel":return`${n} ${_e[e.cause]}`.trim();case"connection lost":return`${n} The connection to the server is lost.`.trim()}}var je=1500,D=class{constructor(t){this.options=t;this.query=()=>{throw new Error("The session has no view.")};this.onChange=()=>{};this.request=null;this.isOwed=!1;this.channel=new B(n=>t.send(n)),this.pace=new _(()=>this.refresh(),t.settleMs),this.state=P(t.page)}get isWaiting(){return this.request!==null||this.isOwed&&x(this.state)}dispatch(t){["connecting","restarted","lost","absent"].includes(t.kind)&&(this.request=null,this.channel.abandonRequests(),this.pace.reset()),this.state=le(this.state,t),this.onChange()}receive(t){t?.moment?this.hear(t,this.options.follows()):this.channel.receive(t)}async greet(){await this.channel.request("ping",{}).then(t=>this.hear({moment:t},!1),()=>{})}want(){this.isOwed=!0,x(this.state)&&this.state.status.kind!=="busy"&&this.refresh(),this.onChange()}refresh(){this.pace.cancel(),this.request||this.ask()}hear(t,n){this.dispatch({kind:"news",news:t});let{status:a,page:r}=this.state;(t.next_in!==void 0||a.kind!=="busy")&&this.awaitReadings(t.next_in),a.kind==="busy"?this.pace.cancel():this.isOwed||t.moment.frees!==r?.moment.frees?this.refresh():a.kind==="old"&&n&&this.pace.request()}awaitReadings(t){if(clearTimeout(this.silence),t!==void 0){let n=2e3*t+je;this.silence=setTimeout(()=>this.dispatch({kind:"silence"}),n)}}async ask(){let t=this.request={};this.isOwed=!1,this.onChange();let n=await this.channel.request("page",{query:this.query()}).then(a=>a.moment?{kind:"page",page:a}:{kind:"absent",cause:"outdated"},a=>a instanceof L?null:{kind:"message",message:{kind:"failure",text:a.message}});n&&this.request===t&&(this.request=null,this.pace.cancel(),this.pace.record(n.kind==="page"?n.page.seconds??0:0),this.dispatch(n),this.isOwed&&this.want())}};function s(e,{onclick:t,...n},...a){let r=document.createElement(e);for(let[i,o]of Object.entries(n))(typeof o=="string"||o===!0)&&r.setAttribute(i,o===!0?"":o);return r.onclick=t??null,r.append(...me(a)),r}function b(e,...t){return s("button",{type:"button",...e},...t)}function S(e,t,...n){return b({...t,onclick:r=>{r.stopPropagation(),e&&t.onclick?.(r)},"aria-disabled":!e&&"true"},...n)}function M(e,t,...n){return S(e,{...t,onclick:r=>{De(),t.onclick?.(r)}},...n)}function De(){let e=new AbortController,t=n=>{n.detail>1?(n.preventDefault(),n.stopImmediatePropagation()):e.abort()};for(let n of["mousedown","mouseup","click","dblclick"])window.addEventListener(n,t,{capture:!0,signal:e.signal})}function y(e,t){return`${(100*e/(t||1)).toFixed(2)}%`}function T(e,...t){let n=me(t),a=[...e.childNodes],r=n.map(i=>{let o=a.findIndex(c=>de(c)===de(i)),[l]=o<0?[]:a.splice(o,1);return l?qe(l,i):i});a.forEach(i=>i.remove()),r.forEach((i,o)=>{e.childNodes[o]!==i&&e.insertBefore(i,e.childNodes[o]??null)})}function me(e){return e.flat().filter(t=>!!t).map(t=>typeof t=="string"?document.createTextNode(t):t)}function de(e){return`${e.nodeName} ${e instanceof HTMLElement?e.dataset.key??"":""}`}function qe(e,t){if(e instanceof HTMLElement&&t instanceof HTMLElement){for(let n of e.getAttributeNames().filter(a=>!t.hasAttribute(a)))e.removeAttribute(n);for(let{name:n,value:a}of t.attributes)e.getAttribute(n)!==a&&e.setAttribute(n,a);e.onclick=t.onclick,T(e,[...t.childNodes])}else e.nodeValue!==t.nodeValue&&(e.nodeValue=t.nodeValue);return e}function q(e){return s("span",{class:`am-swatch am-fill-${e}`,"aria-hidden":"true"})}function z(){return s("span",{class:"am-badge",title:"Has grown in cell after cell"},"\u2197 growing")}function E(e,t,n="disclosure"){return b({class:"am-disclosure","data-key":n,"aria-expanded":String(e),"aria-label":t})}function F(e,t,n){if(t===null||!n.host)return e;let a=()=>n.reveal(t);return S(!0,{class:"am-link",title:`Go to cell ${t}`,onclick:a},e)}function H({page:e,size:t,total:n},a,r,i=""){if(n<=t)return null;let o=Math.min((e+1)*t,n),l=(c,p,d,m)=>S(m,{class:"am-small","data-key":p,"aria-label":`${p} ${a}`,onclick:()=>r(d)},c);return s("div",{class:"am-pager am-muted","data-key":"pager"},l("\u2039","Previous",e-1,e>0),s("span",{},`${e*t+1}\u2013${o} of ${n.toLocaleString("en")}${i}`),l("\u203A","Next",e+1,o<n))}function $({state:e}){let t=e.status.kind==="busy"?"the cell to end":"the kernel",n=x(e)?`Waiting for ${t}\u2026`:"This needs the kernel.";return s("div",{class:"am-muted am-note"},n)}function I(e,t){let n=Math.max(1,...e);return Math.max(n,...t.map(a=>a&&n>=.25*a?a:0))}function pe({devices:e,process:t,gauges:n}){let a=o=>n.find(l=>l.label===o)?.limit??null,r=[...e.map(o=>ze(o,a(o.name))),...t?[Fe(t,a("process"))]:[]],i=I(r.map(({segments:o})=>o.reduce((l,{nbytes:c})=>l+c,0)),r.map(o=>o.limit));return r.map(o=>Ie(o,i))}function ze(e,t){let n={fill:"unknown",label:"In use, but in no array",size:""};return{name:e.name,figure:[s("strong",{},e.size),s("span",{class:"am-muted"}," in arrays")],segments:[...e.parts.map(a=>({...a,fill:a.holder})),...e.unexplained>0?[{...n,nbytes:e.unexplained}]:[]],limit:t,remarks:[e.allocator,e.peak,e.driver]}}function Fe({size:e,parts:t,peak:n,meanings:a=[]},r){let i=t.map(o=>({...o,fill:`part-${o.name}`}));return{name:"process",figure:[s("strong",{},e)],segments:i,limit:r,remarks:[...a,n]}}function Ie({name:e,figure:t,segments:n,limit:a,remarks:r},i){let o=n.filter(p=>p.size),l=o.map(({label:p,size:d})=>`${p} ${d}`).join(", "),c=Math.min(a??i,i);return s("section",{class:"am-device","data-key":`bar ${e}`},s("div",{class:"am-spread"},s("strong",{},e),s("span",{},t)),s("div",{class:"am-bar",style:`width: ${y(c,i)}`,role:"img","aria-label":`${e}: ${l}`},n.map(({fill:p,label:d,nbytes:m,size:u})=>s("span",{class:`am-fill-${p}`,style:`width: ${y(m,c)}`,title:u?`${d}: ${u}`:d}))),s("div",{class:"am-legend"},o.map(({fill:p,label:d,size:m})=>s("span",{},q(p),s("span",{class:"am-muted"},d),m))),r.map(p=>p&&s("div",{class:"am-muted am-remark"},p)))}var Ke=8,We=1.25;function ue(e){let{status:t,page:n,cells:a,gauges:r}=e.state,i=t.kind==="busy"?t.seconds:null,o=i!==null,l=r.find(h=>h.device===e.expansion.device)??Ge(r);if(!l||!(o||a.length))return null;let c=[l.nbytes,...l.points,...a.map(h=>h.uses[l.device]?.peak??0)],p=We*I(c,[l.limit]),d=a.reduce((h,v)=>(v.nbytes??-1)>(h?.nbytes??-1)?v:h,null),m=Math.ceil(a.length/(Ke-(o?3:0))),u=t.kind==="busy"&&!!t.isSilent,g=o&&!u||t.kind==="live",f=o&&u?"when last read":"in use";return s("section",{class:`am-chart ${g?"":"am-dated"}`,"data-key":"chart","aria-label":"Chart"},s("div",{class:"am-gauges"},r.map(h=>Ve(h,h===l,f,e))),s("div",{class:"am-plot"},Ue(l,p),a.map((h,v)=>{let C=(a.length-1-v)%m===0;return Ye(h,l,p,d?.nbytes??0,C,e)}),o&&Qe(l,p,t.now?.cell??null,i)),s("div",{class:"am-legend am-muted"},o&&s("span",{class:"am-course"},l.course),o&&u&&s("span",{},`No reading since ${ge(i)} into the cell`),a.length>0&&[K("after","after each cell"),K("peak","peak"),K("arrays",d?`arrays, up to ${d.size}`:"arrays")],a.some(h=>h.nbytes===null)&&K("unmeasured","not measured")),!!n?.growing.length&&s("div",{class:"am-growing"},z(),s("code",{},n.growing.join(", "))))}function Ge(e){return e.slice(0,-1).filter(n=>n.nbytes>0).sort((n,a)=>a.nbytes-n.nbytes)[0]??e[e.length-1]}function Ve(e,t,n,a){let r=()=>{a.expansion.device=e.device,a.render()};return b({class:"am-gauge","data-key":`gauge ${e.device}`,"aria-pressed":String(t),onclick:r},`${e.label} `,s("strong",{"data-live":e.device},e.size),s("span",{class:"am-muted"},` ${n}`))}function Ue({limit:e,limit_size:t},n){if(!e)return null;let a=e<=n;return s("div",{class:"am-limit","data-key":"limit"},s("div",{class:a?"am-near":"",style:`height: ${a?y(n-e,n):"auto"}`},`limit ${t}${a?"":" \u2191"}`))}function Ye({cell:e,nbytes:t,size:n,uses:a},{device:r,label:i},o,l,c,p){let d=a[r],{cells:m}=p.state,u=(f,h,v)=>s("span",{class:`am-${f}`,style:`height: ${y(h,v)}`}),g=`Cell ${e}: ${i} ${d?.text??"not measured"}; arrays ${n}`;return b({class:"am-column","data-key":`cell ${e}`,"data-cell":String(e),tabindex:e===m[m.length-1]?.cell?"0":"-1",title:g,"aria-label":g,onclick:()=>p.reveal(e)},s("span",{class:"am-use"},d?[u("peak",d.peak,o),u("after",d.after,o)]:u("unmeasured",1,1)),s("span",{class:"am-strip"},t===null?u("unmeasured",1,1):u("arrays",t,l)),s("span",{class:"am-number"},c&&String(e)))}function Qe({points:e},t,n,a){let r=e.map((o,l)=>`${y(l,e.length-1)} ${y(t-o,t)}`),i=ge(a);return s("div",{class:"am-running","data-key":"running"},s("span",{class:"am-use"},s("span",{class:"am-curve",style:`clip-path: polygon(0 100%, ${r.join()}, 100% 100%)`})),s("span",{class:"am-strip"}),s("span",{class:"am-number"},n===null?i:`cell ${n}, ${i}`))}function ge(e){return e<120?`${Math.floor(e)} s`:`${Math.floor(e/60)} min`}function K(e,t){return s("span",{},s("span",{class:`am-swatch am-${e}`}),t)}var Xe=/^(.*?:) (%(?:live_arrays|config|pip|load_ext) .*)$/s;function W(e,{host:t}){let n=t?.insert;return s("div",{class:"am-code"},s("pre",{},e),s("span",{class:"am-buttons"},S(!0,{class:"am-small",onclick:Je},"Copy"),n&&M(!0,{class:"am-small",title:"Add it as a new cell, without running it",onclick:()=>n(e)},"Insert")))}function k(e,t){let[,n,a]=Xe.exec(e)??[];return a?[n,W(a,t)]:[e]}function Je({target:e}){let t=e.closest(".am-code")?.querySelector("pre");t&&(getSelection()?.selectAllChildren(t),document.execCommand("copy"))}var Ze={holders:[],libraries:[],devices:[],minSize:0,search:"",sort:"holds",top:0},et=2e3,G=class{constructor(t){this.mode="part";this.listPage=0;this.parts=new Map;this.why=new Set;this.isExplained=t<=et}close({key:t,path:n}){for(let a of this.parts.has(t)?this.why:[])a!==n&&a.startsWith(n)&&this.why.delete(a);return this.parts.delete(t)}choose(t){this.mode=t,this.parts.clear(),this.why.clear()}},V=class{constructor(t){this.roots=new Map;this.pages=new Map;this.closedGroups=new Set;this.groupsInFull=new Set;this.hasFigures=!0;this.device=null;this.narrowing={...Ze,...t}}narrow(t){this.narrowing={...this.narrowing,...t},this.pages.clear()}query(){let t=[...this.roots];return{...this.narrowing,pages:[...this.pages],open:t.flatMap(([n,a])=>a.mode==="list"?[[n,a.listPage]]:[]),details:t.map(([n,{mode:a,parts:r,why:i,isExplained:o}])=>({root:n,by:a==="list"?null:a,parts:[...r],why:o?[...i,n]:[...i]}))}}};function O(e,t){return!e.delete(t)&&e.add(t).has(t)}var U=class{constructor(t,n){this.session=t;this.render=n;this.question=null}ask(t){this.session.dispatch({kind:"message",message:null}),this.send({root:t,plan:null,wasConfirmed:!1})}forget(){this.question=null}cancel(){if(this.question&&he(this.question)){let{root:t}=this.question;this.question=null,this.render(t===null?"free":`free ${t}`)}}confirmation(t,n){if(this.question?.root!==t)return null;let{plan:a,wasConfirmed:r,revision:i}=this.question,o=a!==null&&i!==n.state.status.now?.revision,l=()=>{this.send({root:t,plan:null,wasConfirmed:!0},a)};return s("div",{class:"am-confirm","data-key":"question",role:"alertdialog","aria-label":"What goes"},o&&s("div",{},s("strong",{},"This is from before the last change. Confirm checks it again.")),a?tt(a,r&&!o,n):s("div",{},r?"Freeing\u2026":"Waiting for the kernel\u2026"),s("div",{class:"am-buttons","data-key":"buttons"},a&&M(R(n.state),{class:"am-primary","data-key":"confirm",onclick:l},"Confirm"),he(this.question)&&b({"data-key":"cancel",onclick:()=>this.cancel()},"Cancel")))}async send(t,n){this.question=t,this.render();let r={targets:t.root===null?[]:[t.root],confirmed:n?.dropped,offer:n?.offer};try{let i=await this.session.channel.request("free",r);i.done?this.finish(t,{kind:"result",text:i.result}):i.givesBack?this.question===t&&(t.plan=i,t.revision=this.session.state.status.now?.revision,this.render("confirm")):(this.finish(t,{kind:"result",text:"There is nothing to free any more."}),this.session.refresh())}catch(i){i instanceof L||(this.finish(t,{kind:"refusal",text:i.message}),this.session.refresh())}}finish(t,n){this.question=this.question===t?null:this.question,this.session.dispatch({kind:"message",message:n}),this.render("message")}};function he({plan:e,wasConfirmed:t}){return e!==null||!t}function tt(e,t,n){let a=e.droppedText?["This drops ",s("code",{},e.droppedText)," and gives back "]:["This collects the garbage and gives back "];return[t&&s("div",{},s("strong",{},"What would go has changed since you were asked.")),s("div",{},a,s("strong",{},e.size),". Your variables stay."),...e.notes.map(r=>s("div",{},k(r,n)))]}function fe(e,t,n){let{state:a,freeing:r,expansion:i}=n,{status:o,page:l,message:c}=a,p=o.kind==="live",d={class:"am-primary","data-key":"free",onclick:()=>r.ask(null)};return[s("div",{class:"am-spread","data-key":"title"},l&&s("span",{class:"am-fold",onclick:()=>{i.hasFigures=!i.hasFigures,n.render()}},E(i.hasFigures,"Bars and chart")),s("strong",{class:"am-title",title:e},e),s("span",{class:"am-state",title:l?`As of ${j(l.moment)}`:void 0},o.kind),S(x(a),{class:"am-small",title:"Refresh","aria-label":"Refresh",onclick:t},"\u21BB")),s("div",{class:"am-spread am-headline","data-key":"headline"},l&&M(R(a)&&l.releasable!==null,d,p&&l.releasable?`Free ${l.releasable}`:"Free"),s("div",{},k(ce(a),n))),s("div",{class:c?`am-${c.kind}`:"","data-key":"message",role:"status",tabindex:"-1"},c&&k(c.text,n)),r.confirmation(null,n)]}var be={ArrowUp:-1,ArrowDown:1},J={ArrowLeft:"false",ArrowRight:"true"},nt={ArrowLeft:-1,ArrowRight:1,Home:-1/0,End:1/0},Z=["Enter"," "];function xe(e,t){let n=!1,a=l=>{let{target:c,key:p}=l,d=c instanceof HTMLElement&&e.contains(c);if(Z.includes(p)&&!(l.repeat&&p===" ")&&(n=d&&!l.repeat&&!ve(l)),!!d){if(ve(l)){p==="Enter"&&t.handOver(l)&&(l.preventDefault(),l.stopPropagation());return}l.stopPropagation(),p==="Escape"?t.onEscape():c.matches(".am-disclosure")?at(e,c,l):c.matches(".am-column")&&rt(e,c,l)}},r=l=>{let{target:c,key:p}=l;c instanceof HTMLButtonElement&&e.contains(c)&&Z.includes(p)&&!n&&l.preventDefault()},i=new AbortController,o={capture:!0,signal:i.signal};return window.addEventListener("keydown",a,o),window.addEventListener("keypress",r,o),window.addEventListener("keyup",r,o),()=>i.abort()}function ve({ctrlKey:e,metaKey:t,altKey:n,shiftKey:a,key:r,target:i}){let o=r===" "&&i instanceof HTMLInputElement;return e||t||n||a&&Z.includes(r)&&!o}function at(e,t,n){let{key:a}=n;if(a in be||a in J){n.preventDefault();let r=[...e.querySelectorAll(".am-disclosure")];r[r.indexOf(t)+(be[a]??0)]?.focus(),a in J&&t.getAttribute("aria-expanded")!==J[a]&&t.click()}}function rt(e,t,n){let a=[...e.querySelectorAll(".am-column")],r=nt[n.key];r!==void 0?(n.preventDefault(),a[Math.max(0,Math.min(a.indexOf(t)+r,a.length-1))]?.focus()):n.key==="Tab"&&a[a.length-1]?.focus()}function N(e,t,n){let[,a]=t?.reasons.find(([i])=>i===e)??[],r=typeof a=="object"?it(a,n):a&&[k(a,n)];return s("div",{class:"am-reason","data-key":`reason ${e}`},r?r.map(i=>s("div",{},i)):$(n))}function it(e,t){let n=(i,o)=>[s("span",{class:"am-muted"},`${i} `),s("code",{},o)],a=[...e.paths.map(i=>n("Held by",i)),...e.made?[n("Made in",e.made)]:[]];if(t.state.status.kind==="no kernel")return[...a,["Remedies need the kernel."]];let r=[...a,...e.remedies.map(({leadIn:i,code:o})=>[`${i}:`,W(o,t)]),...e.notes.map(i=>k(i,t)),...e.command?[[`${e.leadIn}:`,W(e.command,t)]]:[]];return r.length?r:[["There is no remedy for this alone."]]}var st=5,ot=.02,ee=[211,168,36,275,345,100];function ye(e,t){let n=[...we(A(e),ot*e.nbytes,0,0)],a=Math.max(0,...n.map(({level:o})=>o+1)),r=({way:o,label:l,title:c,size:p,left:d,nbytes:m,level:u,hue:g})=>{let h=`${`left: ${y(d,e.nbytes)}; width: ${y(m,e.nbytes)}`}; --level: ${u}; --hue: ${g??ee[0]}`,v=s("span",{},l,s("span",{},` ${p}`));return s("span",{class:p?"":"am-rest",style:h,title:c,onclick:()=>t(o)},v)},i={class:"am-icicle","data-key":"icicle",style:`--levels: ${a}`};return a?s("div",{...i,"aria-hidden":"true"},n.map(r)):null}function*we(e,t,n,a,r){let i=e[e.length-1];if(!i?.count||a===st)return;let o=(i.children??[]).filter(d=>d.nbytes>=t),l=n;for(let[d,m]of o.entries()){let{name:u,size:g,nbytes:f}=m,h={way:[...e,...A(m)],hue:r??ee[d%ee.length]};yield{...h,label:lt(u),title:`${m.path||u}: ${g}`,size:g,left:l,nbytes:f,level:a},yield*we(h.way,t,l,a+1,h.hue),l+=f}let[c,p]=[i.count-o.length,n+i.nbytes-l];if(p>=t){let d=`${c.toLocaleString("en")} ${o.length?"more":"parts"}`;yield{way:e,label:d,title:`${i.path||i.name}: ${d}`,size:"",left:l,nbytes:p,level:a,hue:r}}}function A(e){let t=e.count===1&&e.children?.[0];return[e,...t?A(t):[]]}function lt(e){return e.replace(/^\['(.*)'\]$|^\./,"$1")}function ke({top:e,notes:t},n,a,r){let i=m=>{let u=m.filter(g=>g.count>0);u.forEach(({key:g})=>a.parts.set(g,a.parts.get(g)??0)),u.some(g=>!g.children)&&r.ask()},o=m=>`part ${n.root} ${m.key}`,l=m=>O(a.why,m)?r.ask():r.render(),c=m=>{let u=f=>{a.parts.set(m.key,f),r.ask()},g=`parts of ${m.path||m.name}`;return s("div",{class:"am-below","data-key":"below"},m.children?s("ul",{},m.children.map(p)):$(r),m.paging&&H(m.paging,g,u,`; ${m.rest} more`))},p=m=>{let{key:u,path:g,name:f,size:h,about:v,count:C,nbytes:w}=m,ne=C>0&&a.parts.has(u),X=a.why.has(g),Oe=()=>{if(C===0&&g)return l(g);a.close(m)||i(A(m)),r.render()},Ae={class:"am-why",title:"Remedies","aria-label":`Remedies for ${g}`,"aria-expanded":String(X)};return s("li",{"data-key":u},s("div",{class:`am-part ${C?"":"am-leaf"}`,"data-part":g||f,title:g,onclick:Oe},C>0?E(ne,`Parts of ${g||f}`,o(m)):E(X,`Why ${g||f} is alive`,o(m)),s("span",{class:"am-label"},s("code",{},f),v&&s("span",{class:"am-muted"},` ${v}`)),C>0&&g&&S(!0,{...Ae,onclick:()=>l(g)},"\u22EE"),s("span",{class:"am-share"},s("span",{style:`width: ${y(w,e.nbytes)}`})),s("span",{class:"am-holds"},h)),X&&N(g,n,r),ne&&c(m))};return a.parts.has(e.key)||A(e).forEach(({key:m,children:u})=>u&&a.parts.set(m,0)),s("div",{class:"am-tree","data-key":"tree"},ye(e,m=>{i(m),r.render(o(m[m.length-1]??e))}),t.map(m=>s("div",{class:"am-muted am-note"},m)),e.count>0&&c(e))}var ct=[["part","Parts"],["role","Roles"],["dtype","Dtypes"],["device","Devices"],["list","List"]];function Se(e,t,n){let a=n.state.page?.details.find(({root:i})=>i===e.name),r=t.mode==="list"?ut:pt;return s("div",{class:"am-inside","data-key":"inside"},(e.count>1||t.mode!=="part")&&mt(t,n),a?[r(e,a,t,n),dt(e,a,t,n)]:$(n))}function dt(e,t,n,a){let r=()=>{n.isExplained=!0,a.ask()};return n.isExplained?N(e.name,t,a):s("div",{class:"am-note"},b({class:"am-small",onclick:r},"Find remedies"))}function mt(e,t){let n=(t.state.page?.devices.length??0)>1;return s("div",{class:"am-modes","data-key":"modes",role:"group","aria-label":"Show by"},ct.filter(([a])=>a!=="device"||n||e.mode===a).map(([a,r])=>{let i=()=>{e.choose(a),t.ask()};return b({"data-key":a,"aria-pressed":String(e.mode===a),onclick:i},r)}))}function pt(e,t,n,a){return typeof t.tree=="string"?s("div",{class:"am-note"},k(t.tree,a)):t.tree?.by===n.mode?ke(t.tree,t,n,a):$(a)}function ut(e,t,n,a){let r=i=>{n.listPage=i,a.ask()};return e.paging?s("div",{"data-key":"list"},s("ul",{},e.buffers?.map(i=>gt(i,t,n,a))),H(e.paging,`buffers of ${e.label}`,r)):$(a)}function gt(e,t,n,a){let{id:r,path:i,size:o,library:l,type:c,devices:p,cell:d}=e,m=()=>O(n.why,r)?a.ask():a.render();return s("li",{"data-key":`buffer ${r}`,"data-buffer":r},s("div",{class:"am-buffer",onclick:m},E(n.why.has(r),`Why ${i} is alive`),s("code",{},i),s("span",{class:"am-holds"},o),s("span",{class:"am-about am-muted"},`${l} ${c} \xB7 ${p}`,d!==null&&[" \xB7 ",F(`cell ${d}`,d,a)])),n.why.has(r)&&N(r,t,a))}var Ee=["traceback","output","garbage"],te=8;function $e(e,t){let n=({holder:a})=>Ee.includes(a)?0:1;return[...e].sort((a,r)=>n(a)-n(r)).map(a=>ft(a,t))}function ht({holder:e,rows:t,paging:n,small:a}){let r=n.total-(a?.count??0);return n.page>0?null:Ee.includes(e)&&r>te?[te,`Show ${(n.total-te).toLocaleString("en")} more`]:a&&r<=t.length?[r,`Show ${a.text}`]:null}function ft(e,t){let{holder:n,title:a,size:r,rows:i,paging:o}=e,{closedGroups:l,groupsInFull:c,pages:p}=t.expansion,d=h=>()=>{O(h,n),t.render()},m=h=>{p.set(n,h),t.ask()},u=!l.has(n),[g,f]=!c.has(n)&&ht(e)||[i.length,null];return s("section",{class:"am-group","data-key":`group ${n}`,"aria-label":a},s("div",{class:"am-group-title",onclick:d(l)},E(u,a),s("strong",{},q(n),a),s("strong",{class:"am-holds"},r)),u&&[s("ul",{},i.slice(0,g).map(h=>bt(h,t))),f?s("div",{class:"am-pager"},b({class:"am-link",onclick:d(c)},f)):H(o,`roots of ${a}`,m)])}function bt(e,t){let{expansion:n,freeing:a,state:r}=t,i=n.roots.get(e.name),o=()=>{n.roots.delete(e.name)?t.render():(n.roots.set(e.name,new G(e.count)),t.ask())},l=e.parts||`${e.count.toLocaleString("en")} buffers, largest ${e.largest}`,c=[e.takes,e.python,e.count>1?l:e.largest].filter(Boolean).join("; ");return s("li",{"data-key":`root ${e.name}`,"data-root":e.name,"data-holder":e.holder},s("div",{class:"am-root",onclick:o},E(i!==void 0,`Buffers of ${e.label}`),s("span",{class:"am-name",title:e.label},s("code",{},F(e.label,e.cell,t)),e.growing&&z()),s("span",{class:"am-about am-muted",title:c},c),s("span",{class:"am-holds",title:"The bytes of its buffers"},e.holds),s("span",{class:"am-frees am-muted",title:"How much of that freeing it gives back"},e.frees&&`frees ${e.frees}`),e.freeable&&M(R(r),{class:"am-small am-row-action","data-key":`free ${e.name}`,"aria-label":`${e.label}: Free`,onclick:()=>a.ask(e.name)},"Free")),a.confirmation(e.name,t),i&&Se(e,i,t))}var Ce=`.arraymem-view {
  --am-text: var(--jp-ui-font-color1, currentColor);
  --am-muted: var(--jp-ui-font-color2, #767676);
  --am-surface: var(--jp-layout-color1, transparent);
  --am-line: rgb(128 128 128 / 25%);
  --am-tint: rgb(128 128 128 / 10%);
  --am-accent: var(--jp-brand-color1, #1976d2);
  --am-warn: #e39b2d;
  --am-bad: #d6584f;
  --am-ink: rgb(255 255 255 / 55%);

  container-type: inline-size;
  color: var(--am-text);
  font: var(--jp-ui-font-size1, 13px) / 1.4 var(--jp-ui-font-family, system-ui, sans-serif);
  font-variant-numeric: tabular-nums;
}

.arraymem-live .arraymem-view {
  min-width: 240px;
  max-width: 860px;
  margin: 4px 0;
  border: 1px solid var(--am-line);
  border-radius: 6px;
}

.arraymem-live .am-body {
  max-height: 560px;
  overflow-y: auto;
}

.arraymem-view * {
  box-sizing: border-box;
}
.arraymem-view ul {
  margin: 0;
  padding: 0;
  list-style: none;
}
.arraymem-view strong {
  font-weight: 600;
}
.arraymem-view .am-muted {
  color: var(--am-muted);
}
.arraymem-view :focus-visible {
  outline: 2px solid var(--am-accent);
  outline-offset: 1px;
}

.arraymem-view :is(code, pre) {
  margin: 0;
  padding: 0;
  border: 0;
  background: none;
  color: inherit;
  font: 12px / 1.5 var(--jp-code-font-family, monospace);
  overflow-wrap: anywhere;
}

.arraymem-view [hidden] {
  display: none;
}

.am-spread {
  display: flex;
  justify-content: space-between;
  align-items: center;
  gap: 8px;
}

/* A short cell passes without a flicker. */
.arraymem-view:not([data-state='live']) .am-dated {
  opacity: 0.7;
  transition: opacity 0.2s 0.4s;
}

/* Controls */

.arraymem-view :is(button, select, input) {
  min-width: 0;
  height: 26px;
  border: 1px solid var(--jp-border-color1, var(--am-line));
  border-radius: 4px;
  background: var(--am-surface);
  color: inherit;
  font: inherit;
}

.arraymem-view button {
  flex: none;
  padding: 0 10px;
  cursor: pointer;
  white-space: nowrap;
}
.arraymem-view button:hover {
  border-color: var(--am-accent);
}
.arraymem-view .am-small {
  height: 22px;
  padding: 0 7px;
  font-size: 12px;
}
.arraymem-view button[aria-disabled='true'] {
  opacity: 0.45;
  cursor: default;
}

.arraymem-view .am-primary:not([aria-disabled='true']) {
  border-color: transparent;
  background: #1f6fbe;
  color: #fff;
  font-weight: 600;
}

.arraymem-view :is(.am-link, .am-disclosure) {
  height: auto;
  padding: 0;
  border: 0;
  background: none;
}
.arraymem-view .am-link {
  color: var(--jp-content-link-color, var(--am-accent));
}
.arraymem-view .am-link:hover {
  text-decoration: underline;
}
.arraymem-view .am-disclosure {
  width: 16px;
  height: 20px;
  color: var(--am-muted);
}

.am-disclosure::before {
  content: '';
  display: block;
  width: 5px;
  height: 5px;
  margin-left: 3px;
  border: solid currentColor;
  border-width: 0 1.5px 1.5px 0;
  transform: rotate(-45deg);
}

.am-disclosure[aria-expanded='true']::before {
  transform: rotate(45deg);
}

.am-badge {
  padding: 0 6px;
  border-radius: 8px;
  background: rgb(214 88 79 / 22%);
  font-size: 11px;
  white-space: nowrap;
}

.am-buttons {
  display: flex;
  gap: 5px;
}

.arraymem-view .am-note {
  margin: 0;
  padding: 4px 12px;
  font-size: 12px;
  overflow-wrap: anywhere;
}

.am-code {
  display: flex;
  flex-wrap: wrap;
  justify-content: end;
  align-items: start;
  gap: 3px 8px;
  margin-top: 3px;
  padding: 3px 3px 3px 7px;
  border: 1px solid var(--am-line);
  border-radius: 4px;
  background: var(--am-surface);
  color: var(--am-text);
}
.arraymem-view .am-code pre {
  flex: 1 1 auto;
  padding-top: 2px;
  white-space: pre-wrap;
}

/* Head */

.am-head {
  position: relative;
  padding: 8px 12px;
  border-bottom: 1px solid var(--am-line);
}
#arraymem-sidebar .am-head {
  position: sticky;
  top: 0;
  z-index: 2;
  max-height: 70vh;
  overflow-y: auto;
  background: var(--am-surface);
}
#arraymem-sidebar {
  scroll-padding-top: 90px;
}

.arraymem-view[aria-busy='true'] .am-head::after {
  content: '';
  position: absolute;
  inset: auto 0 0;
  height: 2px;
  background: linear-gradient(90deg, transparent, var(--am-accent), transparent) 0 / 40% no-repeat;
  opacity: 0;
  animation: am-wait 1.2s 0.25s linear infinite;
}
@keyframes am-wait {
  from {
    opacity: 1;
    background-position: -70%;
  }
  to {
    opacity: 1;
    background-position: 170%;
  }
}

.am-fold {
  display: flex;
  margin: 0 -6px 0 -4px;
}
.am-title {
  flex: 1;
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}

.am-state {
  --am-dot: var(--am-bad);
  color: var(--am-muted);
  font-size: 12px;
  white-space: nowrap;
}
.am-state::before {
  content: '';
  display: inline-block;
  width: 8px;
  height: 8px;
  margin-right: 5px;
  border-radius: 50%;
  background: var(--am-dot);
}
[data-state='live'] .am-state {
  --am-dot: #3fa45b;
}
[data-state='busy'] .am-state {
  --am-dot: var(--am-accent);
}
[data-state='old'] .am-state {
  --am-dot: var(--am-warn);
}

.am-headline {
  flex-direction: row-reverse;
  min-height: 37px;
  margin-top: 3px;
  overflow-wrap: anywhere;
}
.am-headline > div {
  flex: 1;
}
@container (max-width: 420px) {
  .am-headline {
    display: flow-root;
    min-height: 51px;
    margin-top: 6px;
    font-size: 12px;
  }
  .am-headline > button {
    float: right;
    margin-left: 8px;
  }
}

.am-confirm,
.am-result,
.am-refusal,
.am-crash,
.am-failure {
  --am-edge: var(--am-bad);
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  gap: 6px;
  margin-top: 6px;
  padding: 6px 10px;
  border-left: 3px solid var(--am-edge);
  border-radius: 4px;
  background: color-mix(in srgb, var(--am-edge) 14%, transparent);
  overflow-wrap: anywhere;
}
.am-confirm {
  --am-edge: var(--am-warn);
}
.am-result {
  --am-edge: #3fa45b;
}
.arraymem-view [role='status'] {
  outline: none;
}
li > .am-confirm {
  margin: 2px 12px 8px;
}

.am-toolbar {
  display: flex;
  flex-wrap: wrap;
  gap: 5px;
  padding: 0 12px 10px;
  font-size: 12px;
}
.am-toolbar input {
  flex: 6 1 280px;
  padding: 0 7px;
}
.am-toolbar select {
  flex: 1 1 100px;
}
.am-limits {
  display: flex;
  flex: 1 0 100%;
  flex-wrap: wrap;
  gap: 5px;
}
.am-limits:empty {
  display: none;
}
.arraymem-view .am-chip {
  border-color: var(--am-warn);
  border-radius: 11px;
  background: color-mix(in srgb, var(--am-warn) 14%, transparent);
}
`;var Me=`/* Holders */

.am-fill-user {
  background: #3b82c4;
}
.am-fill-library {
  background:
    radial-gradient(var(--am-ink) 1px, transparent 1.5px) 0 0 / 4px 4px,
    #8b6fc0;
}
.am-fill-native {
  background: repeating-linear-gradient(90deg, var(--am-ink) 0 1px, transparent 1px 4px), #6b7f8c;
}
.am-fill-traceback {
  background:
    repeating-linear-gradient(45deg, var(--am-ink) 0 1px, transparent 1px 5px),
    repeating-linear-gradient(-45deg, var(--am-ink) 0 1px, transparent 1px 5px), #d6584f;
}
.am-fill-output {
  background: repeating-linear-gradient(-45deg, var(--am-ink) 0 2px, transparent 2px 6px), #e39b2d;
}
.am-fill-garbage {
  background: repeating-linear-gradient(0deg, var(--am-ink) 0 1px, transparent 1px 4px), #5aa469;
}
.am-fill-part-buffers {
  background: #1f8a8a;
}
.am-fill-part-python {
  background: repeating-linear-gradient(45deg, var(--am-ink) 0 1px, transparent 1px 4px), #c0609b;
}
.am-fill-part-code {
  background: repeating-linear-gradient(90deg, var(--am-ink) 0 1px, transparent 1px 7px), #7d7466;
}
.am-fill-part-spare {
  background: repeating-linear-gradient(0deg, var(--am-ink) 0 2px, transparent 2px 5px), #8fae3c;
}
.am-fill-part-other,
.am-fill-unknown {
  background: rgb(128 128 128 / 35%);
  box-shadow: inset 0 0 0 1px #888;
}

.am-swatch {
  display: inline-block;
  width: 11px;
  height: 11px;
  margin-right: 6px;
  border-radius: 2px;
  vertical-align: -1px;
}

/* Bars */

.am-figures {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  padding-bottom: 10px;
}
.am-device,
.am-chart {
  padding: 8px 12px 0;
}

.am-bar {
  display: flex;
  gap: 1px;
  height: 14px;
  margin: 3px 0 4px;
  overflow: hidden;
  border-radius: 4px;
  background: var(--am-tint);
}
.am-bar > span {
  min-width: 3px;
}

.am-legend {
  display: flex;
  flex-wrap: wrap;
  gap: 0 10px;
}
.am-legend,
.am-remark {
  font-size: 11px;
}
.am-legend .am-swatch {
  width: 9px;
  height: 9px;
  margin-right: 4px;
  vertical-align: 0;
}
.am-legend .am-muted {
  margin-right: 4px;
}

.am-warnings {
  grid-column: 1 / -1;
  background: color-mix(in srgb, var(--am-warn) 14%, transparent);
}
.am-tips {
  border-top: 1px solid var(--am-line);
}
:is(.am-warnings, .am-tips) > div {
  margin: 8px 12px;
  font-size: 12px;
  overflow-wrap: anywhere;
}

/* Chart */

.am-chart {
  --am-use: 58px;
}
.am-gauges {
  display: flex;
  flex-wrap: wrap;
  gap: 0 12px;
}
.arraymem-view .am-gauge {
  height: 20px;
  padding: 0;
  border-width: 0 0 2px;
  border-color: transparent;
  border-radius: 0;
  background: none;
}
.arraymem-view .am-gauge[aria-pressed='true']:not(:only-child) {
  border-color: var(--am-accent);
}

.am-plot {
  position: relative;
  display: flex;
  gap: 1px;
  margin-top: 2px;
}
.arraymem-view .am-column,
.am-running {
  display: grid;
  flex: 1 1 0;
  grid-template: var(--am-use) 18px 15px / minmax(0, 1fr);
  height: auto;
  padding: 0;
  border: 0;
  border-radius: 0;
  background: none;
}
.arraymem-view .am-column {
  max-width: 44px;
}
.am-running {
  flex: 1 0 40%;
}
.arraymem-view .am-column:hover {
  background: var(--am-tint);
}
/* The keyboard brings up no tooltip, so a caption takes the legend's place. */
.am-plot:has(:focus-visible) + .am-legend {
  visibility: hidden;
}
.am-column:focus-visible::after {
  content: attr(aria-label);
  position: absolute;
  inset: 100% 0 auto;
  z-index: 1;
  margin-top: 3px;
  padding: 2px 6px;
  border: 1px solid var(--am-line);
  border-radius: 4px;
  background: var(--jp-layout-color1, Canvas);
  font-size: 11px;
  text-align: left;
  white-space: normal;
}

.am-use,
.am-strip {
  position: relative;
  border-bottom: 1px solid var(--am-line);
}
.am-strip {
  margin-top: 3px;
}
:is(.am-use, .am-strip) > span {
  position: absolute;
  inset: auto 0 0;
}
.am-after {
  background: #7d93a8;
}
.am-peak {
  background: color-mix(in srgb, var(--am-warn) 55%, transparent);
}
.am-arrays {
  background: #1f8a8a;
}
.am-unmeasured {
  background: repeating-linear-gradient(135deg, #8888 0 1px, transparent 1px 4px);
}
.am-curve {
  height: 100%;
  background: var(--am-accent);
}
.am-number {
  justify-self: center;
  color: var(--am-muted);
  font-size: 10px;
  line-height: 15px;
  white-space: nowrap;
}

.am-limit {
  position: absolute;
  inset: 0 0 auto;
  height: var(--am-use);
  color: var(--am-muted);
  font-size: 10px;
  line-height: 11px;
  pointer-events: none;
}
.am-limit .am-near {
  border-bottom: 1px dashed var(--am-bad);
}
.am-course {
  flex-basis: 100%;
  color: var(--am-text);
}
.am-growing {
  margin-top: 4px;
}
.am-growing code {
  margin-left: 6px;
}

@container (min-width: 640px) {
  .am-figures:has(.am-bars + .am-chart) {
    grid-template-columns: minmax(0, 3fr) minmax(0, 2fr);
  }
}

@media (forced-colors: active) {
  .am-figures span,
  .am-icicle span,
  .am-swatch {
    forced-color-adjust: none;
  }
}
`;var Te=`/* Rows: two lines when narrow, one when wide */

.am-group-title,
.am-root,
.am-buffer {
  display: grid;
  align-items: baseline;
  column-gap: 6px;
  padding: 3px 12px 3px 8px;
  cursor: pointer;
}
.am-group-title {
  grid-template: 'open name holds' / 12px minmax(0, 1fr) auto;
  border-top: 1px solid var(--am-line);
  background: var(--am-tint);
}
.am-root {
  grid-template: 'open name action holds' 'open about frees frees' / 12px minmax(0, 1fr) auto auto;
}
.am-buffer {
  grid-template: 'open name holds' 'open about about' / 12px minmax(0, 1fr) auto;
}
:is(.am-root, .am-buffer, .am-part):hover {
  background: var(--am-tint);
}
.am-disclosure {
  grid-area: open;
  align-self: start;
}
.am-name {
  grid-area: name;
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 0 6px;
}
.am-about {
  grid-area: about;
  font-size: 11px;
}
.am-root .am-about {
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.am-holds {
  grid-area: holds;
  text-align: right;
  white-space: nowrap;
}
.am-frees {
  grid-area: frees;
  font-size: 11px;
  text-align: right;
  white-space: nowrap;
}
.arraymem-view .am-row-action {
  grid-area: action;
  justify-self: end;
  height: 20px;
  font-size: 11px;
}
.am-pager {
  display: flex;
  justify-content: center;
  align-items: center;
  gap: 8px;
  padding: 4px;
  font-size: 12px;
}

.arraymem-view .am-pager .am-link {
  flex: initial;
  white-space: normal;
  overflow-wrap: anywhere;
}

.am-reason {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  gap: 5px;
  overflow-wrap: anywhere;
  margin: 4px 12px 6px 8px;
  padding: 6px 8px;
  border-radius: 4px;
  background: var(--am-tint);
  font-size: 12px;
}

/* Inside a root */

.am-inside {
  margin: 0 0 6px 14px;
  border-left: 1px solid var(--am-line);
}
.arraymem-view .am-inside .am-note {
  padding-left: 8px;
  font-size: 11px;
}

.am-modes {
  display: flex;
  flex-wrap: wrap;
  gap: 2px;
  padding: 2px 12px 4px 8px;
}
.arraymem-view .am-modes button {
  height: 20px;
  padding: 0 7px;
  border-color: transparent;
  border-radius: 10px;
  background: none;
  color: var(--am-muted);
  font-size: 11px;
}
.arraymem-view .am-modes [aria-pressed='true'] {
  background: color-mix(in srgb, var(--am-accent) 20%, transparent);
  color: inherit;
}

.am-icicle {
  position: relative;
  height: calc(var(--levels) * 18px);
  margin: 0 12px 2px 8px;
}
.am-icicle > span {
  container-type: inline-size;
  position: absolute;
  top: calc(var(--level) * 18px);
  height: 17px;
  border-right: 1px solid transparent;
  border-radius: 2px;
  background: hsl(var(--hue) 62% 52% / calc(56% - var(--level) * 7%)) padding-box;
  font-size: 11px;
  line-height: 17px;
  cursor: pointer;
}
.am-icicle > .am-rest {
  background-image: repeating-linear-gradient(90deg, transparent 0 4px, #8882 4px 5px);
}
.am-icicle > span:hover {
  background-color: hsl(var(--hue) 62% 52% / 80%);
}
.am-icicle > span > span {
  display: block;
  padding: 0 3px;
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
@container (max-width: 112px) {
  .am-icicle > span > span > span {
    display: none;
  }
}
@container (max-width: 34px) {
  .am-icicle > span > span {
    display: none;
  }
}

.am-part {
  position: relative;
  display: flex;
  align-items: center;
  gap: 2px;
  padding: 0 12px 0 4px;
  font-size: 12px;
  cursor: pointer;
}
.am-below .am-below {
  margin-left: 9px;
}
.am-label {
  flex: 1;
  min-width: 0;
  overflow: hidden;
  font-size: 11px;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.am-leaf .am-disclosure::before {
  width: 4px;
  height: 4px;
  margin-left: 4px;
  border-width: 2px;
  border-radius: 50%;
  opacity: 0.5;
}
.am-part .am-holds {
  min-width: 58px;
}
.am-share {
  flex: none;
  width: 10cqw;
  height: 6px;
  margin: 0 4px;
  border-radius: 3px;
  background: var(--am-tint);
}
.am-share > span {
  display: block;
  height: 100%;
  border-radius: 3px;
  background: #3b82c4;
}
.arraymem-view .am-why {
  position: absolute;
  right: 0;
  width: 12px;
  height: 18px;
  padding: 0;
  border: 0;
  background: none;
  color: var(--am-muted);
}
.arraymem-view .am-why:is(:hover, [aria-expanded='true']) {
  background: var(--am-line);
  color: inherit;
}

@container (min-width: 560px) {
  .am-root {
    grid-template:
      'open name about action frees holds' / 12px minmax(0, 2fr) minmax(0, 3fr)
      44px 96px minmax(68px, auto);
  }
  .am-buffer {
    grid-template: 'open name about holds' / 12px minmax(0, 1fr) minmax(0, 1fr) 68px;
  }
  .am-about,
  .am-frees {
    font-size: 12px;
  }
}
`;var wt=200,kt=[["holds","Largest first"],["frees","Most freed first"],["newest","Newest first"],["name","By name"]],Y=class{constructor(t){this.change=t;this.search=s("input",{type:"search",placeholder:"Search names, paths, dtypes","aria-label":"Search"});this.sort=s("select",{"aria-label":"Sort"});this.filters={holders:s("select",{"aria-label":"Holder"}),devices:s("select",{"aria-label":"Device"}),libraries:s("select",{"aria-label":"Library"})};this.remarks=s("div",{class:"am-limits"});let n=0;this.search.oninput=()=>{window.clearTimeout(n),n=window.setTimeout(()=>t({search:this.search.value}),wt)},this.sort.onchange=()=>t({sort:this.sort.value});for(let[r,i]of Object.entries(this.filters))i.onchange=()=>t({[r]:i.value?i.value.split(","):[]});let a=[...Object.values(this.filters),this.sort];this.node=s("div",{class:"am-toolbar"},this.search,a,this.remarks)}show(t,n,a){let r=o=>o.map(l=>[l,l]),i=(o,l,c)=>{Le(this.filters[o],[["",l],...c],n[o].join(","));let p=c.length<2&&n[o].length===0;this.filters[o].hidden=p&&document.activeElement!==this.filters[o]};i("holders","All holders",t.holders),i("devices","All devices",r(t.deviceNames)),i("libraries","All libraries",r(t.libraries)),Le(this.sort,kt,n.sort),T(this.remarks,t.limits.map(({field:o,label:l})=>b({...{class:"am-small am-chip","data-key":o,onclick:()=>this.change({[o]:0})},"aria-label":`${l}: clear`},`${l} \xD7`)),a)}};function Le(e,t,n){let r=t.some(([i])=>i===n)?t:[...t,[n,n]];T(e,r.map(([i,o])=>s("option",{value:i,"data-key":i},o))),e.value!==n&&(e.value=n)}var Q=class{constructor(t,n,a){this.session=t;this.host=n;this.head=s("div",{class:"am-head"});this.figures=s("div",{class:"am-figures"});this.body=s("div",{class:"am-body am-dated"});this.title="Live arrays";this.isNarrowing=!1;this.expansion=new V(a),this.freeing=new U(t,r=>this.render(r)),this.toolbar=new Y(r=>{this.expansion.narrow(r),this.isNarrowing=!0,t.want()}),this.node=s("div",{class:"arraymem-view tex2jax_ignore mathjax_ignore"},s("style",{},Ce+Me+Te),this.head,this.figures,this.toolbar.node,this.body),this.dispose=xe(this.node,{onEscape:()=>this.freeing.cancel(),handOver:r=>n()?.press(r)??!1}),t.query=()=>this.expansion.query(),t.onChange=()=>this.render(),this.render()}setTitle(t){this.title=t||"Live arrays",this.render()}render(t){let n=document.activeElement,a=this.node.contains(n);this.draw();let i=(t?[...this.node.querySelectorAll("[data-key]")]:[]).find(o=>o.dataset.key===t);i&&(a||n?.contains(this.node))?i.focus():a&&n instanceof HTMLElement&&n!==document.activeElement&&n.focus({preventScroll:!0})}draw(){let{session:t,expansion:n}=this,{state:a,isWaiting:r}=t,{page:i}=a,o=this.context();x(a)||this.freeing.forget(),this.isNarrowing&&(this.isNarrowing=r||!x(a)),this.node.dataset.state=a.status.kind,this.node.setAttribute("aria-busy",String(r)),T(this.head,fe(this.title,()=>t.refresh(),o));let l=[a.status.kind==="old"&&t.pace.notice,...i?.warnings??[]];T(this.figures,Re("am-warnings",l,o),i&&n.hasFigures&&s("div",{class:"am-bars am-dated","data-key":"bars"},pe(i)),n.hasFigures&&ue(o)),this.toolbar.node.hidden=!i||!(He(i)||this.isNarrowed()),i&&this.toolbar.show(i,n.narrowing,this.isNarrowing?$(o):null),T(this.body,i&&this.lists(i,o))}lists(t,n){let a=t.groups.length===0&&He(t),r=t.notes.filter(l=>!t.warnings.includes(l)),i=n.state.status.kind==="live",o=t.limits.length?" within the limit above":"";return[...$e(t.groups,n),a&&s("p",{class:"am-muted am-note"},`No buffer matches${o}.`),Re("am-tips",[...t.tips,...r,i&&this.session.pace.notice],n)]}isNarrowed(){let{search:t,holders:n,devices:a,libraries:r}=this.expansion.narrowing;return[t,n,a,r].some(i=>i.length>0)}context(){let{session:t,expansion:n,freeing:a}=this,r=this.host();return{state:t.state,expansion:n,freeing:a,host:r,render:i=>this.render(i),ask:()=>t.want(),reveal:i=>{let o=t.state.places[i];if(r&&o&&!r.reveal(i,o)){let l=`Cell ${i} is not in this document.`;t.dispatch({kind:"message",message:{kind:"refusal",text:l}})}}}}};function Re(e,t,n){let a=t.map(r=>r&&s("div",{},k(r,n)));return a.some(Boolean)&&s("div",{class:e,"data-key":e},a)}function He(e){return e.groups.length>0||e.libraries.length>0}var St=150;function Et({model:e,el:t}){let{token:n,query:a,page:r}=e.get("start"),i=!1,o=!1,l=w=>e.send(w),c=new D({send:l,follows:()=>i,settleMs:St,page:r}),p=new Q(c,()=>ae(t),a),d=`.${CSS.escape(n)}`,m=`${d}, .jp-OutputArea-child:has(${d}) { display: none !important; }`,u=s("div",{class:"arraymem-live"},s("style",{},m),p.node),g=new IntersectionObserver(w=>{i=w[w.length-1]?.isIntersecting??!1,p.render()});g.observe(u);let f=()=>{!u.parentNode&&x(c.state)&&(t.append(u),p.render())},h=()=>{o=!0,c.dispatch({kind:"absent",cause:"gone"})},v=e.widget_manager?.kernel,C=v?.connectionStatusChanged&&re(v,w=>{o||w!=="lost"&&w!=="found"?h():w==="lost"?c.dispatch({kind:"lost"}):(c.dispatch({kind:"connecting"}),c.greet().then(f))});return e.on("msg:custom",w=>{o||(c.receive(w),f())}),e.on("comm_live_update",h),c.greet().then(f),()=>{h(),C?.(),g.disconnect(),p.dispose(),u.remove()}}var sa={render:Et};export{sa as default};
